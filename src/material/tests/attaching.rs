use std::path::Path;

use proptest::prelude::*;

use super::*;
use crate::failure::Kind;
use crate::text::seeded;

/// Assembled here so that secret scanners find no key in this file.
fn private_key(line_break: &str) -> String {
    let edge = |word| format!("-----{word} RSA PRIVATE KEY-----");
    [edge("BEGIN"), "Ab1+".repeat(16), "Cd2/".repeat(16), edge("END")].join(line_break)
}

#[test]
fn a_file_follows_the_prompt_under_its_name() {
    let material = Project::with(&[("src/a.rs", "one\r\ntwo")]).attach(&["src/a.rs"]).unwrap();
    assert_eq!(material.notes()[0], "1 file attached");
    let task = Task { prompt: "Review.".into(), material };
    assert_eq!(task.message(), "Review.\n\n### src/a.rs\n```\none\r\ntwo\n```");
    assert_eq!(task.shares(), [("the prompt".into(), 7), ("src/a.rs".into(), 8)]);
}

#[test]
fn a_task_without_material_is_its_prompt() {
    let task = Task { prompt: "Think.".into(), material: Material::default() };
    assert_eq!((task.message().as_str(), task.material.notes().len()), ("Think.", 0));
}

#[test]
fn a_path_is_understood_however_it_is_typed() {
    let project = Project::with(&[("src/a b.rs", "1\n2\n")]);
    let absolute = project.path("src/a b.rs").display().to_string();
    for typed in ["./src/a b.rs", r"src\a b.rs", " \"src/a b.rs\" ", "lib/../src//a b.rs", "src/", &absolute]
    {
        assert_eq!(project.titles(&[typed]), ["src/a b.rs"], "{typed}");
    }
    assert_eq!(project.text(&format!("{absolute}:2-2")), "2\n");
}

#[test]
fn ranges_are_understood_in_the_usual_spellings() {
    let project = Project::with(&[("a", "1\n2\n3\n4")]);
    let cases =
        [("a:2", "a:2"), ("a:2:17", "a:2"), ("a:2-3", "a:2-3"), ("a#L2-L3", "a:2-3"), ("a:3-", "a:3-4")];
    for (typed, title) in cases.into_iter().chain([("a:3-99", "a:3-4")]) {
        assert_eq!(project.titles(&[typed]), [title]);
    }
}

#[test]
fn mistakes_are_refused_by_name() {
    let project = Project::with(&[("src/main.rs", "1\n2\n3")]);
    for range in ["src/main.rs:3-2", "src/main.rs:0-2", "src/main.rs:x", "src:1-2", "src/*.rs:1-2"] {
        project.refuses(range, &format!("{range} is not a valid line range"));
    }
    project.refuses("src/main.rs:4-", "src/main.rs has 3 lines");
    project.refuses("src/mian.rs:1", "src/mian.rs does not exist. Did you mean src/main.rs?");
    project.refuses("**/*.go", "**/*.go matches no file");
    project.refuses("src/{a,b", "src/{a,b is not a valid glob");
    project.refuses(" ", "is empty");
}

#[test]
fn brackets_are_names_first_and_globs_second() {
    let project =
        Project::with(&[("app/[id]/page.tsx", ""), ("app/i/page.tsx", ""), ("x/[...all]/a.ts", "")]);
    assert_eq!(project.titles(&["app/[id]/page.tsx"]), ["app/[id]/page.tsx"]);
    assert_eq!(project.titles(&["app/[id]/*.tsx"]), ["app/[id]/page.tsx"]);
    assert_eq!(project.titles(&["app/[h-j]/*.tsx"]), ["app/i/page.tsx"]);
    assert_eq!(project.titles(&["**/[...all]/*.ts"]), ["x/[...all]/a.ts"]);
}

#[test]
fn one_star_stays_in_its_folder() {
    let project = Project::with(&[("b.rs", ""), ("a.ts", ""), ("src/c.rs", "")]);
    assert_eq!(project.titles(&["*.{rs,ts}"]), ["a.ts", "b.rs"]);
    assert_eq!(project.titles(&["**/*.rs"]), ["b.rs", "src/c.rs"]);
}

#[test]
fn text_that_is_named_twice_is_sent_once() {
    let project = Project::with(&[("a", "1\n2\n3\n"), ("b", "")]);
    assert_eq!(project.titles(&["a:2", "b", ".", "./a", "a:1-2"]), ["b", "a"]);
    assert_eq!(project.titles(&["a:1", "a:3", "a:1"]), ["a:1", "a:3"]);
}

#[test]
fn a_folder_skips_and_counts_what_should_not_be_sent() {
    let project = Project::with(&[
        (".gitignore", "*.log\n/src/built/\n"),
        ("src/a.rs", "a"),
        ("src/run.log", "log"),
        ("src/built/b.rs", "b"),
        ("src/.notes", "hidden"),
        ("src/logo.png", "\0"),
    ]);
    assert_eq!(project.titles(&["src"]), ["src/a.rs"]);
    assert_eq!(project.attach(&["src"]).unwrap().notes()[0], "1 file attached, 3 skipped");
    let named = project.attach(&["src/.notes", "src", "src/run.log"]).unwrap();
    assert_eq!(named.notes()[0], "3 files attached, 1 skipped");
    project.refuses("src/built", "src/built matches only 1 file");

    project.write("src/old.c", b"caf\xE9");
    assert_eq!(
        project.attach(&["src"]).unwrap().notes()[0],
        "1 file attached, 4 skipped (including src/old.c)"
    );
}

#[test]
fn ignore_files_above_the_workspace_count_only_inside_a_repository() {
    let project = Project::with(&[("../.gitignore", "*.log\n"), ("a.log", ""), ("b.rs", "")]);
    assert_eq!(project.titles(&["."]), ["a.log", "b.rs"]);
    project.write("../.git/HEAD", "");
    assert_eq!(project.titles(&["."]), ["b.rs"]);
}

#[test]
fn a_hidden_folder_can_be_named() {
    let project = Project::with(&[(".github/workflows/ci.yml", "")]);
    assert_eq!(project.titles(&[".github/**/*.yml"]), [".github/workflows/ci.yml"]);
}

#[test]
fn nothing_outside_the_workspace_or_inside_git_is_read() {
    let project = Project::with(&[("../out.txt", "x"), ("../workspace2/a", "x"), (".git/config", "x")]);
    let absolute = project.0.path().join("out.txt").display().to_string();
    for typed in ["../out.txt", r"..\out.txt:1", "../*", "..", "../workspace2/a", "../absent", &absolute] {
        project.refuses(typed, "is outside the workspace");
    }
    for typed in [".git", ".git/config", ".git/config:1", ".git/*"] {
        project.refuses(typed, "git's own files");
    }
    assert!(Workspace::open(Path::new("no/such/folder")).is_err());
}

#[test]
fn credential_files_are_refused_even_by_name() {
    let secret = [".env", ".ENV.local", "prod.env", "id_ed25519", "tls/a.key", ".npmrc", ".aws/credentials"];
    let harmless = [".env.example", "sample.env", "id_rsa.pub", "credentials/mod.rs", "secrets.rs", "env.ts"];
    let project = Project::with(&secret.iter().chain(&harmless).map(|name| (*name, "x")).collect::<Vec<_>>());
    for name in secret {
        project.refuses(name, "is a credential file");
        project.refuses(&format!("{name}:1"), "is a credential file");
    }
    assert_eq!(project.titles(&harmless), harmless);
    assert_eq!(project.titles(&["*"]), ["env.ts", "id_rsa.pub", "sample.env", "secrets.rs"]);
}

#[test]
fn private_keys_are_recognized_under_any_name() {
    let project = Project::with(&[("bare", &private_key("\n"))]);
    project.write("account.json", format!(r#"{{"private_key": "{}"}}"#, private_key(r"\n")));
    project.write("joined.js", private_key("\\n\" +\r\n  \""));
    for typed in ["bare", "bare:2-3", "bare:3", "account.json", "joined.js"] {
        project.refuses(typed, "holds a private key");
    }
    let mut piped = Material::default();
    piped.attach_text("stdin".into(), private_key("\n")).unwrap();
    assert!(!Task::new("", piped).message().contains("Cd2/"));

    project
        .write("parser.rs", private_key("\n").lines().next().unwrap().to_owned() + "\") {\n    parse(text)");
    assert_eq!(project.titles(&["."]), ["parser.rs"]);
}

#[cfg(unix)]
#[test]
fn links_neither_leave_the_workspace_nor_disguise_a_secret() {
    let project = Project::with(&[("../out/a", "x"), (".env", "x"), (".git/config", "x"), ("real", "text")]);
    project.write(".private/diary", "x");
    let links = [("out", "../out"), ("notes", ".env"), ("config", ".git/config"), ("alias", "real")];
    for (link, target) in
        links.into_iter().chain([("gone", "absent"), ("diary", ".private/diary"), ("loop", ".")])
    {
        std::os::unix::fs::symlink(target, project.path(link)).unwrap();
    }
    project.refuses("out/a", "is outside the workspace");
    project.refuses("out/*", "is outside the workspace");
    project.refuses("notes", "is a credential file");
    project.refuses("config", "git's own files");
    project.refuses("gone", "broken link");
    assert_eq!(project.titles(&["."]), ["alias"]);
}

#[cfg(unix)]
#[test]
fn a_pipe_is_never_opened() {
    let project = Project::with(&[("a", "")]);
    assert!(std::process::Command::new("mkfifo").arg(project.path("pipe")).status().unwrap().success());
    project.refuses("pipe", "pipe is not a regular file");
    assert_eq!(project.titles(&["."]), ["a"]);
}

#[test]
fn byte_order_marks_are_decoded_and_other_encodings_are_named() {
    let project = Project::with(&[("utf8", "\u{FEFF}é\n中\n")]);
    let utf16 = || "\u{FEFF}é\n中\n".encode_utf16();
    project.write("little", utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    project.write("big", utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
    for name in ["utf8", "little", "big"] {
        assert_eq!(project.text(name), "é\n中\n");
        assert_eq!(project.text(&format!("{name}:2")), "中\n");
    }
    project.write("latin", b"a\ncaf\xE9");
    project.refuses("latin", "latin is not UTF-8 text (see line 2)");
    project.write("image", b"\x89PNG\0");
    project.refuses("image", "image is not text");
}

#[test]
fn piped_text_is_decoded_and_anything_else_is_refused() {
    let piped = |source: &mut dyn std::io::Read| decode(source, Lines::ALL, 100);
    let utf16 = piped(&mut &b"\xff\xfeh\0i\0"[..]).unwrap();
    assert_eq!(utf16.text, "hi");
    assert!(matches!(piped(&mut &b"a\n\xe9\n"[..]), Err(Unfit::NotUtf8 { line: 2 })));
    assert!(matches!(piped(&mut &b"a\0"[..]), Err(Unfit::Binary)));
    assert!(matches!(piped(&mut std::io::repeat(b'y')), Err(Unfit::TooLarge)));
}

#[test]
fn the_prompt_and_every_attachment_are_masked() {
    let secret = "correct-horse-9-battery";
    let project = Project::with(&[("a", &format!("1\n{secret}\n")), ("b", secret)]);
    let mut material = Material::new(Filter::new(None, &[secret.into()]));
    material.attach(&Workspace::open(&project.path("")).unwrap(), &["a:2".into(), "b".into()]).unwrap();
    material.attach_text("stdin".into(), secret.into()).unwrap();
    let task = Task::new(secret, material);
    assert!(!task.message().contains(secret), "{}", task.message());
    assert_eq!(task.material.attachments().count(), 3);
}

#[test]
fn a_million_characters_fit_and_one_more_does_not() {
    let project = Project::with(&[("full", &"中".repeat(MAX_UNITS)), ("one", "x")]);
    let mut full = project.attach(&["full"]).unwrap();
    assert_eq!(full.attach_text("stdin".into(), "x".into()).unwrap_err().kind, Kind::TooLarge);
    let refusal = project.attach(&["full", "."]).err().unwrap();
    assert!(
        refusal.message.to_string().starts_with("one takes the material past 1,000,000 characters"),
        "{refusal}"
    );
}

#[test]
fn a_range_of_a_huge_file_is_attached() {
    let project = Project::with(&[("log", &format!("{}\nneedle\n{0}", "x".repeat(4 * MAX_UNITS)))]);
    assert_eq!(project.text("log:2"), "needle\n");
    project.refuses("log", "past 1,000,000 characters");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn nothing_can_close_the_frame(name in "[a`\n]{1,6}", text in "[`a\n ]{0,40}") {
        let framed = Attachment::whole(name, &text).framed();
        let lines: Vec<_> = framed.lines().collect();
        let fence = lines[3];
        assert!(fence.len() >= 3 && framed.ends_with(fence) && !text.contains(fence));
        assert_eq!(lines[4..lines.len() - 1], text.lines().collect::<Vec<_>>());
    }

    #[test]
    fn a_range_is_exactly_those_lines(text in "[a中\r\n]{1,40}", first in 1..8usize, more in 0..8usize) {
        let wanted: String = text.split_inclusive('\n').skip(first - 1).take(more + 1).collect();
        let attached = Project::with(&[("f", &text)]).attach(&[&format!("f:{first}-{}", first + more)]);
        let attached = attached.ok().map(|material| material.attachments().next().unwrap().text.clone());
        assert_eq!(attached, Some(wanted).filter(|wanted| !wanted.is_empty()));
    }

    #[test]
    fn no_pattern_reaches_a_secret(
        pieces in prop::collection::vec(r"\.\.|\.|/|\\|\*|\*\*|a|out|\.env|:1|\{|\}|,|\[|\]", 0..7)
    ) {
        let project = Project::with(&[("../out", "secret"), (".env", "secret"), ("a/a", "open")]);
        if let Ok(material) = project.attach(&[&pieces.concat()]) {
            assert!(material.attachments().all(|file| file.text == "open"));
        }
    }
}
