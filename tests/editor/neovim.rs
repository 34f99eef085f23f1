//! The language server under a real editor, which is set up as the book says.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

#[test]
fn neovim_gets_everything() {
    let is_new_enough =
        Command::new("nvim").args(["--clean", "--headless", "+if !has('nvim-0.11') | cquit | endif", "+quit"]).output();
    if !is_new_enough.is_ok_and(|output| output.status.success()) {
        assert!(env::var_os("MPAS_NEEDS_NEOVIM").is_none(), "Neovim 0.11 or later is not on the PATH");
        // Past the capture of the test's output.
        let _ =
            std::io::Write::write_all(&mut std::io::stderr(), b"skipped: Neovim 0.11 or later is not on the PATH\n");
        return;
    }
    let folder = tempfile::TempDir::with_prefix("é [lab] ").unwrap();
    let set_up = include_str!("../../book/src/editors.md").split_once("```lua").unwrap().1.split_once("```").unwrap().0;
    fs::write(folder.path().join("init.lua"), set_up).unwrap();
    fs::write(folder.path().join("session.lua"), include_str!("session.lua")).unwrap();
    let ours = Path::new(env!("CARGO_BIN_EXE_mpas")).parent().unwrap().to_owned();
    let path = env::join_paths([ours].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
    let output = Command::new("nvim")
        .args(["--clean", "--headless", "-n", "-u", "init.lua", "-c", "luafile session.lua", "-c", "cquit"])
        .current_dir(folder.path())
        .env("PATH", path)
        .env("XDG_STATE_HOME", folder.path())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
