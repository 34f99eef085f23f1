//! The language server's answers, by examples.

use super::client::{Client, edited, marked, position, within};
use serde_json::{Value, json};

const SHOP: &str = "PROGRAM Shop;
ARCHITECTURE RING(tills);
USES Sync;
CONST tills = 2 * 2;   { one on each processor }
TYPE link = ^item;
     item = RECORD
       price: REAL;   { in € }
       next: link
     END;
VAR first: link;
    stock: ARRAY [1..tills] OF item;
    gate: SenseBarrier;
    i: INTEGER;

PROCEDURE Sell(VAR sold: item; count, spare: INTEGER); FORWARD;

{ The sum of a*b,
  over the `first` list. }
FUNCTION Total(a: ARRAY [low..high: INTEGER] OF REAL; FUNCTION Of2(x: REAL): REAL): REAL;
BEGIN
  Total := Of2(a[low])
END;

PROCEDURE Sell(VAR sold: item; count, spare: INTEGER);
BEGIN
  WITH sold DO price := price * count
END;

BEGIN
  WRITELN('😀é', first^.next^.price, SQRT(2));
  FORALL i := 1 TO tills DO Sell(stock[i], i, %SELF);
  SenseWait(gate, 1)
END.
";

const UNIT: &str = "UNIT Tools;\nINTERFACE\nFUNCTION Twice(n: INTEGER): INTEGER;\nIMPLEMENTATION\n\n{ Doubles. }\nFUNCTION Twice;\nBEGIN Twice := 2 * n END;\nEND.\n";
const USER: &str = "PROGRAM t;\nUSES Tools;\nBEGIN WRITELN(Twice(MAX(1, 2))) END.\n";

/// `SHOP` with the one place that reads as `pattern` marked as that is.
fn shop(pattern: &str) -> String {
    assert_eq!(SHOP.matches(&pattern.replace('‸', "")).count(), 1, "{pattern}");
    SHOP.replace(&pattern.replace('‸', ""), pattern)
}

fn list(value: &Value, key: &str) -> Vec<String> {
    value.as_array().into_iter().flatten().map(|item| item[key].as_str().unwrap().to_owned()).collect()
}

fn hover(client: &mut Client, text: &str) -> String {
    let said = client.ask("hover", text);
    said["contents"]["value"].as_str().unwrap_or("").replace("```pascal\n", "").replace("\n```", "")
}

#[test]
fn the_server_starts_and_ends_as_the_protocol_says() {
    let mut client = Client::uninitialised();
    assert_eq!(client.request("shutdown", Value::Null).unwrap_err().code, -32002);
    assert_eq!(client.exit(), Some(1));

    let mut client = Client::new();
    assert_eq!(client.request("textDocument/other", json!({})).unwrap_err().code, -32601);
    assert_eq!(client.request("textDocument/hover", json!({ "position": -1 })).unwrap_err().code, -32602);
    assert_eq!(client.request("textDocument/inlayHint", json!([])).unwrap_err().code, -32602);
    client.notify("textDocument/didOpen", json!(7));
    client.send_bytes(b"Content-Length: 5\r\n\r\n{oops");
    assert_eq!(client.at("hover", "unopened.mpas", &position("", 0)), Value::Null);
    assert_eq!(client.request("shutdown", Value::Null).unwrap(), Value::Null);
    assert_eq!(client.request("shutdown", Value::Null).unwrap_err().code, -32600);
    assert_eq!(client.exit(), Some(0));
}

#[test]
fn a_stream_that_is_not_the_protocol_ends_the_server() {
    for header in ["Content-Length: 99999999999999", "Content-Length: -1", "hello", r#"{"id": 1}"#] {
        let mut client = Client::new();
        client.send_bytes(format!("{header}\r\n\r\n").as_bytes());
        assert_eq!(client.status(), Some(2), "{header}");
    }
}

#[test]
fn a_text_with_stray_bytes_is_checked_but_not_formatted() {
    let mut client = Client::new();
    let document = json!({ "uri": client.uri("t.mpas"), "version": 1, "languageId": "", "text": "program t; { caf~ } begin x end." });
    let message = json!({ "method": "textDocument/didOpen", "params": { "textDocument": document } }).to_string();
    let (before, after) = message.rsplit_once('~').unwrap();
    let header = format!("Content-Length: {}\r\n\r\n", message.len());
    client.send_bytes(&[header.as_bytes(), before.as_bytes(), b"\xE9", after.as_bytes()].concat());
    assert_eq!(client.diagnostics("t.mpas")[0]["range"]["start"]["character"], 26);
    assert_eq!(client.at("formatting", "t.mpas", &position("", 0)), Value::Null);
}

#[test]
fn diagnostics_follow_the_text_whatever_its_line_ends() {
    let mut client = Client::new();
    for (start, line_end) in [("", "\n"), ("\u{FEFF}", "\r\n")] {
        let text =
            format!("{start}PROGRAM t; VAR count: INTEGER; count2: REEL;{line_end}BEGIN WRITE('😀é', cuont) END.");
        client.write("t.mpas", &text);
        let found = client.diagnostics("t.mpas");
        assert_eq!(Vec::from_iter(found.iter().map(|it| within(&text, &it["range"]))), ["REEL", "cuont"]);
        assert_eq!(found[1]["message"], "`cuont` is not declared\nhelp: did you mean `count`?");
        assert_eq!((&found[1]["code"], &found[1]["severity"]), (&json!("E0201"), &json!(1)));
    }
    client.write("t.mpas", "PROGRAM t; BEGIN JOIN END.");
    assert_eq!(client.diagnostics("t.mpas")[0]["severity"], 2);
    client.close("t.mpas");
    assert!(client.diagnostics("t.mpas").is_empty());
}

#[test]
fn a_unit_is_checked_alone_and_its_unsaved_text_counts_for_its_users() {
    let mut client = Client::new();
    client.write("t.mpas", USER);
    assert_eq!(client.diagnostics("t.mpas")[0]["code"], "E0108");
    client.write("tools.mpas", UNIT);
    assert_eq!([client.diagnostics("tools.mpas").len(), client.diagnostics("t.mpas").len()], [0, 0]);

    client.save("tools.mpas", UNIT);
    let broken = UNIT.replace("2 * n", "2 * m");
    client.write("tools.mpas", &broken);
    assert_eq!(within(&broken, &client.diagnostics("tools.mpas")[0]["range"]), "m");
    let seen = client.diagnostics("t.mpas").remove(0);
    assert_eq!(within(USER, &seen["range"]), "Tools");
    assert!(seen["message"].as_str().unwrap().starts_with("tools.mpas:8: `m` is not declared"), "{seen}");
    assert_eq!(seen["relatedInformation"][0]["location"]["uri"], client.uri("tools.mpas"));
    client.close("tools.mpas");
    assert!(client.diagnostics("t.mpas").is_empty());
}

#[test]
fn hover_gives_the_declaration_and_its_comment() {
    let mut client = Client::new();
    for (place, expected) in [
        ("RING(til‸ls)", "CONST tills: INTEGER = 4\none on each processor"),
        ("^.‸price, SQRT", "price: REAL\nin €"),
        ("DO price‸ :=", "price: REAL\nin €"),
        ("‸first^", "VAR first: link\nTYPE link = ^item"),
        ("^‸item", "TYPE item = RECORD\n  price: REAL;\n  next: link;\nEND"),
        ("* ‸count", "count: INTEGER   { a parameter of Sell }"),
        ("‸Sell(stock", "PROCEDURE Sell(VAR sold: item; count, spare: INTEGER)"),
        (
            "‸Total :=",
            "FUNCTION Total(a: ARRAY [low..high: INTEGER] OF REAL; FUNCTION Of2(x: REAL): REAL): REAL\n\
             The sum of a\\*b,\nover the `first` list.",
        ),
        ("‸SQRT", "SQRT(x): REAL\nThe square root. It is an error if x is negative."),
        ("%S‸ELF", "%SELF: INTEGER\nThe number of the caller's processor."),
        ("R‸ING", "ARCHITECTURE kind(n)\nThe topology and its size. By default, SHARED(256)."),
        ("{ in ‸€", ""),
    ] {
        assert_eq!(hover(&mut client, &shop(place)), expected);
    }
    let library = hover(&mut client, &shop("‸SenseWait"));
    assert!(
        library.starts_with("PROCEDURE SenseWait(VAR b: SenseBarrier; n: INTEGER)\nEach returns once"),
        "{library}"
    );
    assert!(hover(&mut client, &shop("FOR‸ALL")).contains("One child for each value"));
    assert_eq!(hover(&mut client, "PROGRAM t;\n{ Not of n. }\nCONST ‸n = 'a'; BEGIN END."), "CONST n: CHAR = 'a'");
    client.save("Tools.pas", UNIT);
    assert_eq!(hover(&mut client, &USER.replace("Twice", "‸Twice")), "FUNCTION Twice(n: INTEGER): INTEGER\nDoubles.");
}

#[test]
fn names_are_known_in_spite_of_mistakes() {
    let mut client = Client::new();
    for (right, wrong) in [
        ("Total := Of2(a[low])", "Total := Of2(a[low] +"),
        ("price * count\nEND;", "price * count\n;"),
        ("USES Sync;", "USES Sync, Missing;"),
        ("SQRT(2));", &*format!("SQRT(2));{}", (0..40).map(|n| format!("u{n};")).collect::<String>())),
        ("SQRT(2));", "SQRT(2)); ) ] THEN := OF\n"),
        ("i, %SELF);", "i);"),
        ("  SenseWait(gate, 1)\nEND.", "  REPEAT CASE i OF 1: x := (a[ { "),
    ] {
        let said = hover(&mut client, &shop("(‸stock[").replace(right, wrong));
        assert_eq!(said, "VAR stock: ARRAY [1..4] OF item", "{wrong}");
    }
}

#[test]
fn names_are_known_below_a_half_typed_line() {
    let mut client = Client::new();
    let statements = ["CASE i OF", "CASE i OF 1: i := 1;", "CASE", "REPEAT", "IF i > 0", "WITH first^", "i := MAX(1,"];
    let declarations = [
        "PROCEDURE New1(",
        "FUNCTION F(x: INTEGER",
        "PROCEDURE p(VAR",
        "FUNCTION",
        "TYPE r = RECORD",
        "VAR v: ARRAY [",
    ];
    for (places, lines) in [
        (&["  Total := ", "  WITH sold", "  WRITELN(", "  FORALL"][..], &statements[..]),
        (&["PROCEDURE Sell", "FUNCTION Total", "BEGIN\n  WRITELN"], &declarations),
    ] {
        for (place, line) in places.iter().flat_map(|place| lines.iter().map(move |line| (place, line))) {
            let indentation = &place[..place.len() - place.trim_start().len()];
            let mut said =
                |name| hover(&mut client, &shop(name).replacen(place, &format!("{indentation}{line}\n{place}"), 1));
            assert_eq!(said("(‸stock["), "VAR stock: ARRAY [1..4] OF item", "{line} before {place}");
            assert!(said("DO ‸Sell").starts_with("PROCEDURE Sell("), "{line} before {place}");
        }
    }
}

#[test]
fn definitions_lead_into_units_and_the_library() {
    let mut client = Client::new();
    for (from, to) in [("stock[‸i]", "‸i: INT"), ("* ‸count", "‸count, spare: INTEGER); F"), ("^.‸next", "‸next: link")]
    {
        assert_eq!(client.ask("definition", &shop(from))["range"]["start"], marked(&shop(to)).1, "{from}");
    }
    assert_eq!(client.ask("definition", &shop("‸SQRT")), Value::Null);

    let found = client.ask("definition", &shop("‸SenseWait"));
    let path = found["uri"].as_str().unwrap().trim_start_matches(if cfg!(windows) { "file:///" } else { "file://" });
    assert_eq!(within(&std::fs::read_to_string(path).unwrap(), &found["range"]), "SenseWait");
    client.save("tools.mpas", UNIT);
    for name in ["Twice", "Tools"] {
        let found = client.ask("definition", &USER.replace(name, &format!("‸{name}")));
        assert_eq!((&found["uri"], within(UNIT, &found["range"])), (&json!(client.uri("tools.mpas")), name));
    }
    client.request("shutdown", Value::Null).unwrap();
    assert!(!std::fs::exists(path).unwrap());
}

#[test]
fn completion_offers_what_could_stand_there() {
    let mut client = Client::new();
    client.save("tools.mpas", UNIT);
    let mut offers = |old: &str, new: &str| list(&client.ask("completion", &SHOP.replacen(old, new, 1)), "label");
    for typed in ["first^.‸", "IF (i > 0) AND (first^.next^.pr‸", "Sell(stock[i].‸", "x := := ;\nstock[1].‸ WRITE("]
    {
        assert_eq!(offers("SenseWait(gate, 1)", typed), ["next", "price"], "{typed}");
    }
    for (old, typed, present, absent) in [
        ("price * count", "MIN(‸", "price sold count tills Sell SenseWait WRITELN %SELF THEN", "low DELAY"),
        ("Of2(a[low])", "h‸", "high Of2 Total", "price sold"),
        ("i: INTEGER;", "i: ‸", "item INTEGER ARRAY CHANNEL", "Sell"),
        ("i: INTEGER;", "i: INTEGER; BEG‸", "BEGIN", "tills"),
        ("USES Sync;", "DEL‸", "DELAY VECTOR USES CONST", "WRITELN"),
        ("USES Sync;", "USES Sync, ‸", "Maths Tools", "BEGIN"),
        ("RING(tills);", "‸;", "HYPERCUBE tills", "BEGIN"),
        ("USES Sync;", "VECTOR(length = 8, ‸", "chaining ON", "HYPERCUBE"),
        ("USES Sync;", "NETWORK(Switching = ‸", "PACKET STORE WORMHOLE", "LINK ATM ports send"),
        ("USES Sync;", "NETWORK(link = ‸", "tills", "NODE ATM ports"),
        ("USES Sync;", "VECTOR(length = 8, chaining = O‸", "ON OFF", "buses"),
        ("  WRITELN('", "  CASE i OF\n  FOR i := 1 TO 2 DO;\n  WITH first^ DO ‸", "price tills", "sold"),
    ] {
        let offered = offers(old, typed);
        assert!(present.split(' ').all(|word| offered.iter().any(|it| it == word)), "{typed}: {offered:?}");
        assert!(!absent.split(' ').any(|word| offered.iter().any(|it| it == word)), "{typed}: {offered:?}");
    }
    for (old, typed) in
        [("{ in €", "{ i‸n"), ("'😀é'", "'fi‸'"), ("SQRT(2)", "SQRT(2‸)"), ("SQRT(2)", "2.‸"), ("END.", "END.‸")]
    {
        assert_eq!(offers(old, typed), [""; 0], "{typed}");
    }
    let offered = client.ask("completion", &shop("%SE‸LF"));
    assert_eq!(within(SHOP, &offered[0]["textEdit"]["range"]), "%SE");
}

#[test]
fn every_built_in_name_is_explained_and_every_word_for_a_directive_is_accepted() {
    let mut client = Client::new();
    let offered = client.ask("completion", "PROGRAM t; BEGIN ‸");
    for name in mpas::check::predeclared() {
        assert!(
            offered.as_array().unwrap().iter().any(|it| it["label"] == name && it["documentation"].is_object()),
            "{name}"
        );
    }
    let errors = |directive: String| {
        let (sources, checked) = crate::common::job(&format!("PROGRAM t; {directive}; BEGIN END.")).analyse();
        checked.err().map(|errors| crate::common::render(&errors, &sources))
    };
    // The compiler lists the directives, and the keys of each, when it meets one that it does not know.
    let choices = |directive: String| {
        let said = errors(directive).unwrap_or_default();
        let listed = said.lines().find_map(|line| line.split_once("choose ")).map_or("", |it| it.1);
        Vec::from_iter(listed.replace(" or ", ", ").split(", ").filter(|it| !it.is_empty()).map(str::to_owned))
    };
    let (directives, offered) = (choices("zzzzzz 1".into()), list(&client.ask("completion", "PROGRAM t; ‸"), "label"));
    assert!(directives.len() >= 10);
    for directive in directives {
        assert!(offered.contains(&directive), "{directive}");
        let words = list(&client.ask("completion", &format!("PROGRAM t; {directive} ‸")), "label");
        for known in
            ["(zzzzzz = 1)", " zzzzzz", " zzzzzz(1)"].into_iter().flat_map(|it| choices(format!("{directive}{it}")))
        {
            assert!(words.iter().any(|word| word.eq_ignore_ascii_case(&known)), "{directive} {known}");
        }
        for word in words {
            let forms = [
                format!(" {word}"),
                format!(" {word}(2)"),
                format!("(ports = {word})"),
                format!("(switching = {word})"),
            ];
            let is_key = choices(format!("{directive}(zzzzzz = 1)")).contains(&word.to_ascii_uppercase());
            assert!(
                is_key
                    || forms.iter().any(|it| errors(format!("{directive}{it}")).is_none_or(|it| it.contains("needs"))),
                "{directive} {word}"
            );
        }
    }
}

#[test]
fn symbols_make_an_outline() {
    let text = SHOP.replace("BEGIN\n  WITH sold DO", "VAR own: CHAR;\nBEGIN‸\n  WITH sold");
    let symbols = Client::new().ask("documentSymbol", &text);
    assert_eq!(list(&symbols, "name").join(" "), "tills link item first stock gate i Sell Total Sell");
    assert_eq!(
        [list(&symbols[2]["children"], "name"), list(&symbols[9]["children"], "name")].concat(),
        ["price", "next", "own"]
    );
    assert_eq!(symbols[4]["detail"], "ARRAY [1..tills] OF item");
    assert!(within(SHOP, &symbols[8]["range"]).ends_with("Of2(a[low])\nEND"));
}

#[test]
fn formatting_makes_the_edits_of_fmt() {
    let mut client = Client::new();
    let untidy = SHOP.replace("  ", "\t").replace("\nBEGIN\n", "\n\n\nbegin ").replace(" := ", ":=") + "\n\n";
    for line_end in ["\n", "\r\n"] {
        let text = untidy.replace('\n', line_end);
        assert_eq!(edited(&text, &client.ask("formatting", &format!("‸{text}"))), super::formatted(&text).unwrap());
    }
    assert_eq!(client.ask("formatting", &format!("‸{SHOP}")), json!([]));
    assert_eq!(client.ask("formatting", "PROGRAM ‸"), Value::Null);
}

#[test]
fn each_loop_has_its_verdict_and_its_reason() {
    let text = "PROGRAM t;
VAR a, b: ARRAY [0..99] OF REAL; p: ARRAY [0..99, 0..99] OF REAL; i, j: INTEGER;
BEGIN
  FOR i := 1 TO 99 DO a[i] := b[i]; WRITELN('😀');
  F‸OR i := 1 TO 99 DO
    a[i] := a[i - 1] * 2;
  FOR i := 1 TO 99 DO
    FOR j := 1 TO 99 DO p[i, j] := p[i, j - 1] + 1;
  REPEAT
    FOR i := 1 TO 99 DO a[i] := b[i];
    WHILE a[1] > 1 DO READ(a[1])
  UNTIL EOF
END.";
    let mut client = Client::new();
    let hints = client.ask("inlayHint", text);
    let shown = hints
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{} {}", it["position"]["line"], it["label"].as_str().unwrap()));
    let expected =
        ["3 vector", "4 scalar", "6 vector, by interchange", "7 vector", "8 partly vector", "9 vector", "10 scalar"];
    assert_eq!(Vec::from_iter(shown), expected);
    assert_eq!(hints[0]["position"], position(text, text.find("\n  F‸OR").unwrap()));
    let reason = client.ask("hover", text)["contents"].clone();
    assert_eq!(reason, hints[1]["tooltip"]);
    let reason = reason["value"].as_str().unwrap();
    assert!(
        reason.starts_with("```text\nt.mpas:5:3: scalar") && reason.contains("What keeps line 6 scalar"),
        "{reason}"
    );

    // With an error, the verdicts follow the lines that are unchanged.
    let broken = text.replace("BEGIN", "BEGIN\n  a[1] := ;").replace("a[1] > 1", "a[1] >");
    let old = client.ask("inlayHint", &broken);
    let labels = ["vector?", "scalar?", "vector, by interchange?", "vector?", "partly vector?", "vector?"];
    assert_eq!(list(&old, "label"), labels);
    assert_eq!(old[0]["position"], position(&broken, broken.find("\n  F‸OR").unwrap()));
    assert!(hover(&mut client, &broken).ends_with("from the last text without errors, and has its line numbers."));
    assert_eq!(client.ask("inlayHint", text), hints);

    let unit = "UNIT u; INTERFACE VAR a: ARRAY [1..99] OF REAL; PROCEDURE P; IMPLEMENTATION
        PROCEDURE P; VAR i: INTEGER; BEGIN FOR i := 1 TO 99 DO a[i] := 2 * a[i] END; END.‸";
    assert_eq!(list(&client.ask("inlayHint", unit), "label"), ["vector"]);
}

#[test]
fn references_and_renaming_reach_the_files_beside_a_unit() {
    let mut client = Client::new();
    for (place, count) in [("‸i: INT", 4), ("‸price: REAL", 4), ("CONST ‸tills", 4), ("* ‸count", 3), ("‸Total :=", 2)]
    {
        assert_eq!(client.ask("references", &shop(place)).as_array().unwrap().len(), count, "{place}");
    }
    client.save("other.mpas", USER);
    client.save("apart.mpas", "PROGRAM t; VAR Twice: CHAR; BEGIN END.");
    client.write("tools.mpas", UNIT);
    client.write("t.mpas", USER);
    let place = position(USER, USER.find("Twice").unwrap());
    assert_eq!(client.at("references", "t.mpas", &place).as_array().unwrap().len(), 5);
    let changes = client.try_at("rename", "t.mpas", &place, "Double").unwrap()["changes"].clone();
    assert_eq!(changes.as_object().unwrap().len(), 3);
    for (file, text) in [("t.mpas", USER), ("other.mpas", USER), ("tools.mpas", UNIT)] {
        assert_eq!(edited(text, &changes[client.uri(file)]), text.replace("Twice", "Double"));
    }
    for (name, reason) in [("begin", "cannot be a name"), ("a b", "cannot be a name"), ("Max", "would make an error")] {
        assert!(client.try_at("rename", "t.mpas", &place, name).unwrap_err().message.contains(reason), "{name}");
    }
    for (text, reason) in [
        ("PROGRAM t; VAR y: CHAR; PROCEDURE P; VAR ‸x: CHAR; BEGIN x := y END; BEGIN END.", "would change what"),
        ("PROGRAM t; VAR ‸x: CHAR; BEGIN x := END.", "has errors"),
        ("PROGRAM t; BEGIN ‸WRITELN END.", "not declared in a file of yours"),
    ] {
        let (text, place) = marked(text);
        client.write("t.mpas", &text);
        assert!(client.try_at("rename", "t.mpas", &place, "y").unwrap_err().message.contains(reason), "{text}");
    }
}

#[test]
fn renaming_keeps_the_meaning_of_hints_and_directives() {
    let mut client = Client::new();
    for hint in ["{$SCHEDULE chunk k}", "(*$schedule chunk(k) *)"] {
        let (text, place) = marked(&format!(
            "PROGRAM t; CONST k = 2; VAR i: INTEGER;
             PROCEDURE P; CONST ‸k = 8; BEGIN {hint} FORALL i := 1 TO 99 DO WRITELN(i) END;
             BEGIN P END."
        ));
        client.write("t.mpas", &text);
        let changes = client.try_at("rename", "t.mpas", &place, "size").unwrap()["changes"].clone();
        let wanted = text.replace("k = 8", "size = 8").replace(" k}", " size}").replace("(k)", "(size)");
        assert_eq!(edited(&text, &changes[client.uri("t.mpas")]), wanted);
    }
    for (text, name, reason) in [
        (
            "PROGRAM t; CONST k = 2; VAR i: INTEGER;
             PROCEDURE P; CONST ‸m = 8; BEGIN {$SCHEDULE chunk k} FORALL i := 1 TO m DO WRITELN(i) END;
             BEGIN P END.",
            "k",
            "would change what",
        ),
        ("PROGRAM t; VARIATION ‸seed; CONST seed = 4; BEGIN END.", "off", "would change the machine"),
    ] {
        let (text, place) = marked(text);
        client.write("t.mpas", &text);
        assert!(client.try_at("rename", "t.mpas", &place, name).unwrap_err().message.contains(reason), "{text}");
    }
}
