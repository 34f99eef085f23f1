//! The way back to the editor, which all threads share.

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use lsp_types::notification::LogMessage;
use lsp_types::{LogMessageParams, MessageType};
use parking_lot::Mutex;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

#[derive(Clone)]
pub struct Wire(Arc<Mutex<Box<dyn Write + Send>>>);

impl Wire {
    pub fn new(output: impl Write + Send + 'static) -> Wire {
        Wire(Arc::new(Mutex::new(Box::new(output))))
    }

    /// If the editor has gone, the input ends too, and that ends the server.
    fn send(&self, message: impl Into<Message>) {
        let _ = message.into().write(&mut *self.0.lock());
    }

    pub fn tell<N: lsp_types::notification::Notification>(&self, parameters: N::Params) {
        self.send(Notification::new(N::METHOD.to_owned(), parameters));
    }

    pub fn log(&self, message: impl Into<String>) {
        self.tell::<LogMessage>(LogMessageParams { typ: MessageType::WARNING, message: message.into() });
    }

    pub fn reply(&self, id: RequestId, result: impl serde::Serialize) {
        self.send(Response::new_ok(id, result));
    }

    pub fn refuse(&self, id: RequestId, code: ErrorCode, message: impl Into<String>) {
        self.send(Response::new_err(id, code as i32, message.into()));
    }

    /// Replies to a request, whatever happens. `handler` may say why it cannot be met.
    pub fn answer<R: lsp_types::request::Request>(
        &self,
        Request { id, params, .. }: Request,
        handler: impl FnOnce(R::Params) -> Result<R::Result, String>,
    ) {
        match serde_json::from_value(params).map(|parameters| self.guard(|| handler(parameters))) {
            Ok(Some(Ok(result))) => self.reply(id, result),
            Ok(Some(Err(reason))) => self.refuse(id, ErrorCode::RequestFailed, reason),
            Ok(None) => self.refuse(id, ErrorCode::InternalError, "a fault in mpas"),
            Err(error) => self.refuse(id, ErrorCode::InvalidParams, error.to_string()),
        }
    }

    /// A fault of ours on one text should not cost the user the server.
    pub fn guard<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        catch_unwind(AssertUnwindSafe(work)).inspect_err(|_| self.log("a fault in mpas")).ok()
    }
}
