//! An editor, as far as the protocol goes.

use lsp_server::{Message, Notification, Request, ResponseError};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::io::{BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use tempfile::TempDir;

pub struct Client {
    server: Child,
    input: ChildStdin,
    output: Receiver<Message>,
    folder: TempDir,
    count: i32,
    texts: HashMap<String, String>,
    told: Vec<Notification>,
}

/// A text without its `‸`, and where that stood.
pub fn marked(text: &str) -> (String, Value) {
    (text.replace('‸', ""), position(text, text.find('‸').expect("a mark")))
}

pub fn position(text: &str, offset: usize) -> Value {
    let before = text[..offset].replace("\r\n", "\n").replace('\r', "\n");
    let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
    json!({ "line": before.matches('\n').count(), "character": column })
}

fn offset(text: &str, wanted: &Value) -> usize {
    let line: usize = text.split_inclusive('\n').take(wanted["line"].as_u64().unwrap() as usize).map(str::len).sum();
    let units = Vec::from_iter(text[line..].encode_utf16().take(wanted["character"].as_u64().unwrap() as usize));
    line + String::from_utf16(&units).unwrap().len()
}

pub fn within<'a>(text: &'a str, range: &Value) -> &'a str {
    &text[offset(text, &range["start"])..offset(text, &range["end"])]
}

pub fn edited(text: &str, edits: &Value) -> String {
    edits.as_array().unwrap().iter().rev().fold(text.to_owned(), |mut new, edit| {
        let range = offset(text, &edit["range"]["start"])..offset(text, &edit["range"]["end"]);
        new.replace_range(range, edit["newText"].as_str().unwrap());
        new
    })
}

impl Client {
    pub fn uninitialised() -> Client {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mpas"));
        let mut server = command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, mut reader) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
        let (sender, output) = mpsc::channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| Message::read(&mut reader).unwrap()).try_for_each(|it| sender.send(it).ok())
        });
        let folder = TempDir::with_prefix("é lab ").unwrap();
        Client { server, input, output, folder, count: 0, texts: HashMap::new(), told: Vec::new() }
    }

    pub fn new() -> Client {
        let mut client = Client::uninitialised();
        client.request("initialize", json!({ "capabilities": {} })).unwrap();
        client.notify("initialized", json!({}));
        client
    }

    pub fn uri(&self, file: &str) -> String {
        let path = self.folder.path().join(file).to_str().unwrap().replace('\\', "/");
        format!("file:///{}", path.trim_start_matches('/').replace(' ', "%20").replace('é', "%C3%A9"))
    }

    pub fn save(&self, file: &str, text: &str) {
        std::fs::write(self.folder.path().join(file), text).unwrap();
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.input.write_all(bytes).unwrap();
    }

    pub fn notify(&mut self, method: &str, parameters: Value) {
        Message::from(Notification::new(method.to_owned(), parameters)).write(&mut self.input).unwrap();
    }

    fn receive(&mut self) -> Option<lsp_server::Response> {
        match self.output.recv_timeout(Duration::from_secs(120)).expect("the server goes on, and answers") {
            Message::Response(response) => return Some(response),
            Message::Notification(it) => {
                assert!(!it.params.to_string().contains("a fault in mpas"), "{:#?}", self.texts);
                self.told.push(it)
            }
            Message::Request(request) => panic!("{request:?}"),
        }
        None
    }

    pub fn request(&mut self, method: &str, parameters: Value) -> Result<Value, ResponseError> {
        self.count += 1;
        Message::from(Request::new(self.count.into(), method.to_owned(), parameters)).write(&mut self.input).unwrap();
        let response = std::iter::repeat_with(|| self.receive()).flatten().next().unwrap();
        assert_eq!(response.id, self.count.into());
        response.response_result
    }

    /// Opens a document, or changes it.
    pub fn write(&mut self, file: &str, text: &str) {
        self.count += 1;
        self.told.clear();
        let document = json!({ "uri": self.uri(file), "version": self.count, "languageId": "mpas", "text": text });
        match self.texts.insert(file.to_owned(), text.to_owned()) {
            None => self.notify("textDocument/didOpen", json!({ "textDocument": document })),
            Some(_) => self.notify(
                "textDocument/didChange",
                json!({ "textDocument": document, "contentChanges": [{ "text": text }] }),
            ),
        }
    }

    pub fn close(&mut self, file: &str) {
        self.told.clear();
        self.texts.remove(file);
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(file) } }));
    }

    /// The next that are published for a file.
    pub fn diagnostics(&mut self, file: &str) -> Vec<Value> {
        let uri = self.uri(file);
        loop {
            match self.told.iter().position(|it| it.params["uri"] == uri) {
                Some(at) => return self.told.remove(at).params["diagnostics"].as_array().unwrap().clone(),
                None => assert!(self.receive().is_none()),
            }
        }
    }

    /// A request about a document, with the parameters of every kind of request.
    pub fn try_at(
        &mut self,
        method: &str,
        file: &str,
        position: &Value,
        new_name: &str,
    ) -> Result<Value, ResponseError> {
        let parameters = json!({
            "textDocument": { "uri": self.uri(file) },
            "position": position,
            "range": { "start": { "line": 0, "character": 0 }, "end": { "line": u32::MAX, "character": 0 } },
            "context": { "includeDeclaration": true, "triggerKind": 1 },
            "options": { "tabSize": 8, "insertSpaces": false },
            "newName": new_name,
        });
        self.request(&format!("textDocument/{method}"), parameters)
    }

    pub fn at(&mut self, method: &str, file: &str, position: &Value) -> Value {
        self.try_at(method, file, position, "").unwrap()
    }

    /// Asks at the `‸` of a text, as `t.mpas`.
    pub fn ask(&mut self, method: &str, text: &str) -> Value {
        let (text, position) = marked(text);
        self.write("t.mpas", &text);
        self.at(method, "t.mpas", &position)
    }

    pub fn exit(&mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        self.status()
    }

    /// Waits for the server's end.
    pub fn status(&mut self) -> Option<i32> {
        self.server.wait().unwrap().code()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = Message::from(Notification::new("exit".to_owned(), ())).write(&mut self.input);
        let _ = if std::thread::panicking() { self.server.kill() } else { Ok(()) };
        let _ = self.server.wait();
    }
}
