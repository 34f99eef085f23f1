//! A thread for slow work, which skips to the newest text when it has fallen behind.

use super::workspace::Workspace;
use crate::limits;
use std::io;
use std::sync::mpsc::{self, Sender};

pub struct Worker<Job>(Sender<(Workspace, Job)>);

impl<Job: Send + 'static> Worker<Job> {
    /// `work` gets all the jobs that have piled up, with the workspace of the last. Nobody waits for it at the end.
    pub fn start(mut work: impl FnMut(&Workspace, Vec<Job>) + Send + 'static) -> io::Result<Worker<Job>> {
        let (sender, receiver) = mpsc::channel::<(Workspace, Job)>();
        std::thread::Builder::new().stack_size(limits::THREAD_STACK_BYTES).spawn(move || {
            while let Ok((mut newest, job)) = receiver.recv() {
                let mut jobs = vec![job];
                for (workspace, job) in receiver.try_iter() {
                    newest = workspace;
                    jobs.push(job);
                }
                work(&newest, jobs);
            }
        })?;
        Ok(Worker(sender))
    }

    pub fn give(&self, workspace: &Workspace, job: Job) {
        let _ = self.0.send((workspace.clone(), job));
    }
}
