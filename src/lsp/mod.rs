//! `mpas lsp`: the language server.
//!
//! One thread takes the editor's messages, and answers at once what needs only names and types. Diagnostics and
//! the loops' verdicts can take longer, so each has a [`Worker`], which gets a copy of the [`Workspace`].

mod comments;
mod completion;
mod diagnostics;
mod formatting;
mod glossary;
mod hover;
mod inbox;
mod library;
mod loops;
mod names;
mod rename;
mod symbols;
mod texts;
mod verdicts;
mod view;
mod wire;
mod worker;
mod workspace;

use library::Library;
use lsp_server::{ErrorCode, Message, Notification, Request};
use lsp_types::notification::{self as told, Notification as _};
use lsp_types::request::{self as asked, Request as _};
use lsp_types::*;
use std::io::{self, BufRead, Write};
use view::Views;
use wire::Wire;
use worker::Worker;
use workspace::{UnitReader, Workspace};

/// Whether the editor asked for a shutdown before it left.
pub enum Ending {
    Orderly,
    Abrupt,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Starting,
    Serving,
    ShutDown,
}

struct Server {
    wire: Wire,
    phase: Phase,
    workspace: Workspace,
    views: Views,
    library: Library,
    checker: Worker<Vec<Url>>,
    /// Each request goes with the revision that it is about.
    planner: Worker<(u64, Request)>,
}

pub fn serve(mut input: impl BufRead, output: impl Write + Send + 'static, units: UnitReader) -> io::Result<Ending> {
    let wire = Wire::new(output);
    let (checker_wire, planner_wire, mut plans) = (wire.clone(), wire.clone(), loops::Plans::default());
    let mut server = Server {
        checker: Worker::start(move |workspace, changed| diagnostics::publish(&checker_wire, workspace, changed))?,
        planner: Worker::start(move |workspace, requests| plans.answer(&planner_wire, workspace, requests))?,
        wire,
        phase: Phase::Starting,
        workspace: Workspace::new(units),
        views: Views::default(),
        library: Library::default(),
    };
    while let Some(text) = inbox::receive(&mut input)? {
        match serde_json::from_str(&text) {
            Ok(Message::Request(request)) => server.request(request),
            Ok(Message::Notification(it)) if it.method == told::Exit::METHOD => break,
            Ok(Message::Notification(it)) => server.notification(it),
            Ok(Message::Response(_)) => {}
            Err(error) => server.wire.log(format!("a malformed message was skipped: {error}")),
        }
    }
    Ok(if server.phase == Phase::ShutDown { Ending::Orderly } else { Ending::Abrupt })
}

fn capabilities() -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::FULL),
        save: Some(true.into()),
        ..Default::default()
    };
    let triggers = Some(vec![".".to_owned(), "%".to_owned()]);
    ServerCapabilities {
        text_document_sync: Some(sync.into()),
        hover_provider: Some(true.into()),
        completion_provider: Some(CompletionOptions { trigger_characters: triggers, ..Default::default() }),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        rename_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        document_formatting_provider: Some(OneOf::Left(true)),
        inlay_hint_provider: Some(OneOf::Left(true)),
        ..Default::default()
    }
}

impl Server {
    fn request(&mut self, request: Request) {
        let Server { wire, workspace, views, library, .. } = self;
        match (self.phase, &*request.method) {
            (Phase::Starting, asked::Initialize::METHOD) => {
                let info = ServerInfo { name: "mpas".to_owned(), version: Some(env!("CARGO_PKG_VERSION").to_owned()) };
                wire.reply(request.id, InitializeResult { capabilities: capabilities(), server_info: Some(info) });
                self.phase = Phase::Serving;
            }
            (Phase::Starting, _) => {
                wire.refuse(request.id, ErrorCode::ServerNotInitialized, "`initialize` comes first")
            }
            (Phase::ShutDown, _) => wire.refuse(request.id, ErrorCode::InvalidRequest, "the server has been shut down"),
            (_, asked::Shutdown::METHOD) => {
                // Some editors end the process as soon as they have the reply.
                *library = Library::default();
                wire.reply(request.id, ());
                self.phase = Phase::ShutDown;
            }
            (_, asked::HoverRequest::METHOD) if !loops::is_about_a_loop(workspace, &request) => wire
                .answer::<asked::HoverRequest>(request, |it| {
                    let at = it.text_document_position_params;
                    Ok(views.of(workspace, &at.text_document.uri).and_then(|view| hover::hover(view, at.position)))
                }),
            (_, asked::HoverRequest::METHOD | asked::InlayHintRequest::METHOD) => {
                self.planner.give(workspace, (workspace.revision, request))
            }
            (_, asked::GotoDefinition::METHOD) => wire.answer::<asked::GotoDefinition>(request, |it| {
                let at = it.text_document_position_params;
                let view = views.of(workspace, &at.text_document.uri);
                Ok(view.and_then(|view| names::definition(workspace, view, at.position, library)).map(Into::into))
            }),
            (_, asked::References::METHOD) => wire.answer::<asked::References>(request, |it| {
                let (at, all) = (it.text_document_position, it.context.include_declaration);
                let view = views.of(workspace, &at.text_document.uri);
                Ok(view.and_then(|view| names::references(workspace, view, at.position, all)))
            }),
            (_, asked::Rename::METHOD) => wire.answer::<asked::Rename>(request, |it| {
                let at = it.text_document_position;
                let view = views.of(workspace, &at.text_document.uri);
                view.map(|view| rename::rename(workspace, view, at.position, &it.new_name)).transpose()
            }),
            (_, asked::Completion::METHOD) => {
                wire.answer::<asked::Completion>(request, |it| Ok(completion::complete(workspace, &it).map(Into::into)))
            }
            (_, asked::DocumentSymbolRequest::METHOD) => wire.answer::<asked::DocumentSymbolRequest>(request, |it| {
                Ok(workspace.alone(&it.text_document.uri).and_then(|texts| symbols::symbols(&texts)).map(Into::into))
            }),
            (_, asked::Formatting::METHOD) => {
                wire.answer::<asked::Formatting>(request, |it| Ok(formatting::edits(workspace, &it.text_document.uri)))
            }
            (_, other) => {
                wire.refuse(request.id.clone(), ErrorCode::MethodNotFound, format!("`{other}` is not supported"))
            }
        }
    }

    fn notification(&mut self, Notification { method, params }: Notification) {
        use serde_json::from_value;
        let workspace = &mut self.workspace;
        let stale = match &*method {
            _ if self.phase != Phase::Serving => return,
            told::DidOpenTextDocument::METHOD => from_value(params).map(|it: DidOpenTextDocumentParams| {
                let TextDocumentItem { uri, version, text, .. } = it.text_document;
                workspace.change(uri, Some((version, text)))
            }),
            told::DidChangeTextDocument::METHOD => from_value(params).map(|mut it: DidChangeTextDocumentParams| {
                let VersionedTextDocumentIdentifier { uri, version } = it.text_document;
                it.content_changes.pop().map_or(Vec::new(), |all| workspace.change(uri, Some((version, all.text))))
            }),
            told::DidCloseTextDocument::METHOD => {
                from_value(params).map(|it: DidCloseTextDocumentParams| workspace.change(it.text_document.uri, None))
            }
            // A unit that is not open may have changed on the disk.
            told::DidSaveTextDocument::METHOD | told::DidChangeWatchedFiles::METHOD => Ok(workspace.touch()),
            _ => return,
        };
        match stale {
            Ok(stale) => self.checker.give(&self.workspace, stale),
            Err(error) => self.wire.log(format!("`{method}` was skipped: {error}")),
        }
    }
}
