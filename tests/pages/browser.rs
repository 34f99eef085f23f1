//! Opens every kind of page in headless Chromium, which must find nothing to run, to fetch or to complain of.

use super::run::ACROSS;
use super::{DEADLOCK, example, hostile_program, with};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};

/// A page that does what no other may, to show that it would be noticed.
const BAD_PAGE: &str = "<!DOCTYPE html><img src='/bait'><script>throw new Error('bait')</script>";

/// Tells what each frame has come to, in place of its own text.
const INSPECTOR: &str = "onload = () => document.body.textContent = 'FOUND' + JSON.stringify(
    [...document.querySelectorAll('iframe')].map(({ name, contentDocument: page }) => ({
        name,
        active: page.querySelectorAll('script, img, iframe, object, embed, [onerror], [onload]').length,
        empty_charts: [...page.querySelectorAll('svg[role]')].filter(chart => chart.getBBox().width == 0).length,
        broken_links: [...page.links].filter(link => !page.getElementById(link.hash.slice(1))).length,
        is_styled: getComputedStyle(page.body).maxWidth != 'none',
    }))) + 'FOUND'";

fn pages() -> BTreeMap<&'static str, String> {
    let of = |source: &str, arguments: &[&str]| {
        let folder = with(source).file("t.s", source);
        folder.mpas(&[arguments, &["--html", "t.html"]].concat());
        folder.read("t.html")
    };
    BTreeMap::from([
        ("messages", with(example("ring_sum.mpas")).page(&[])),
        ("locks", with(example("philosophers.mpas")).page(&[])),
        ("large", with(ACROSS).page(&["--arch", "torus(20)"])),
        ("deadlock", with(DEADLOCK).page(&[])),
        ("hostile", with(hostile_program()).page(&["--races"])),
        ("unstarted", with("PROGRAM").page(&[])),
        ("assembly", of(&example("assembly/daxpy.s"), &["run", "t.s"])),
        ("sweep", of(ACROSS, &["sweep", "t.mpas", "--processors", "4,16", "--arch", "ring,mesh2"])),
        ("hostile-sweep", of(&hostile_program(), &["sweep", "t.mpas", "--arch", "shared(1..2)"])),
        ("loops", of(&example("loops.mpas"), &["loops", "t.mpas", "--set", "VECTOR ON"])),
        ("hostile-loops", of(&hostile_program(), &["loops", "t.mpas"])),
    ])
}

/// Serves the pages on this computer. Gives its port, and the paths that have been asked for.
fn serve(pages: BTreeMap<&'static str, String>) -> (u16, Arc<Mutex<BTreeSet<String>>>) {
    let (listener, asked) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Mutex::new(BTreeSet::new())));
    let (port, log, pages) = (listener.local_addr().unwrap().port(), asked.clone(), Arc::new(pages));
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let (log, pages) = (log.clone(), pages.clone());
            // A browser opens connections that it never uses.
            std::thread::spawn(move || {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
                let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { return };
                log.lock().unwrap().insert(path[1..].to_owned());
                let page = pages.get(&path[1..]).map_or("", String::as_str);
                _ = write!(stream, "HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n{page}");
            });
        }
    });
    (port, asked)
}

/// Chromium's sandbox does not work for root, who then owns the folder that has just been made.
#[cfg(unix)]
fn is_root(made: &Path) -> bool {
    std::os::unix::fs::MetadataExt::uid(&made.metadata().unwrap()) == 0
}

#[cfg(not(unix))]
fn is_root(_: &Path) -> bool {
    false
}

#[test]
fn no_page_runs_fetches_or_breaks_anything() {
    let wanted = std::env::var("MPAS_BROWSER").ok();
    let is_there = |name: &&str| Command::new(name).arg("--version").output().is_ok_and(|it| it.status.success());
    let Some(browser) = wanted.as_deref().or_else(|| ["chromium", "chromium-browser"].into_iter().find(is_there))
    else {
        // Not with `eprintln!`, which the test harness would hide.
        return std::io::stderr().write_all(b"skipped: no chromium was found, and MPAS_BROWSER names none\n").unwrap();
    };
    let mut pages = pages();
    pages.insert("bad", BAD_PAGE.to_owned());
    let frames = String::from_iter(pages.keys().map(|name| format!("<iframe name={name} src='/{name}'></iframe>")));
    pages.insert("all", format!("<!DOCTYPE html><link rel=icon href='data:,'><script>{INSPECTOR}</script>{frames}"));
    let (expected, profile) = (Vec::from_iter(pages.keys().copied()), tempfile::tempdir().unwrap());
    let (port, asked) = serve(pages);

    let output = Command::new(browser)
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"])
        .args(["--disable-component-update", "--disable-sync", "--enable-logging=stderr", "--dump-dom"])
        .arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        .arg(format!("--user-data-dir={}", profile.path().display()))
        .args(is_root(profile.path()).then_some("--no-sandbox"))
        .arg(format!("http://127.0.0.1:{port}/all"))
        .output()
        .unwrap_or_else(|error| panic!("cannot start {browser}: {error}"));
    let [dom, log] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));

    // A page's policy turns any request to another host into such a complaint.
    let complaints = Vec::from_iter(log.lines().filter(|line| line.contains(":CONSOLE")));
    assert!(matches!(complaints[..], [only] if only.contains("Error: bait")), "{log}");
    assert_eq!(*asked.lock().unwrap(), expected.iter().chain(&["bait"]).map(|&it| it.to_owned()).collect());
    let found: Vec<Value> = serde_json::from_str(dom.rsplit("FOUND").nth(1).unwrap()).unwrap();
    assert_eq!(found.len(), expected.len() - 1);
    for page in found {
        let is_sound = ["active", "empty_charts", "broken_links"].iter().all(|key| page[key] == 0);
        assert_eq!(is_sound && page["is_styled"] == true, page["name"] != "bad", "{page}");
    }
}
