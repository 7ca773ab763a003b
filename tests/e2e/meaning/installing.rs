//! `git mem model`, and a model that is missing, damaged or of another kind.

use super::models::*;
use crate::world::*;
use std::fs;
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::mpsc::{self, Receiver};

const WEIGHTS: &str = "model.safetensors";

/// Serves the default model on loopback as the hub does, for any owner but `nobody`. For the owner
/// `flaky` it hangs up in the middle of the weights. Returns its address, and the requests.
fn start_hub() -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let (sender, requests) = mpsc::channel();
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let stream = stream.unwrap();
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
            sender.send(head[0].clone()).unwrap();
            answer(head[0].split(' ').nth(1).unwrap(), stream);
        }
    });
    (address, requests)
}

fn answer(path: &str, mut stream: TcpStream) {
    let (name, file) = path.split_once("/resolve/main/").unwrap();
    let mut status = 200;
    let mut body = Vec::new();
    if name.starts_with("/nobody/") {
        status = 401;
    } else {
        body = fs::read(model("default").join(file)).unwrap();
    }
    let length = body.len();
    if name.starts_with("/flaky/") && file == WEIGHTS {
        body.truncate(length / 2);
    }
    let head =
        format!("HTTP/1.1 {status} \r\nContent-Length: {length}\r\nConnection: close\r\n\r\n");
    stream.write_all(head.as_bytes()).unwrap();
    stream.write_all(&body).unwrap();
}

#[track_caller]
fn assert_goes_by_meaning(machine: &Machine) {
    let run = machine.ok(&format!("search {LATE_PAYERS}"));
    run.says("dunning.md").never_says("warning");
}

#[test]
#[ignore = "needs the models"]
fn the_hub_is_asked_only_on_request_and_a_failed_download_changes_nothing() {
    let world = World::new();
    let (address, requests) = start_hub();
    let a = machine_with_notes(&world).with("HF_ENDPOINT", address);
    a.mem(&format!("search {LATE_PAYERS}")).exits(1);
    a.ok("model");
    assert_eq!(requests.try_iter().count(), 0);

    a.ok("model install").says("all-MiniLM-L12-v2 (134 MB");
    let asked = Vec::from_iter(requests.try_iter());
    assert_eq!(asked.len(), 5);
    for request in asked {
        assert!(request.starts_with("GET /sentence-transformers/all-MiniLM-L12-v2/resolve/main/"));
    }
    assert_goes_by_meaning(&a);
    assert_eq!(requests.try_iter().count(), 0);

    a.mem("model install flaky/model")
        .exits(4)
        .says("could not get all of model.safetensors");
    a.mem("model install nobody/model")
        .exits(4)
        .says("does not exist");
    for no_name in ["../up", "a/b/c", "a/b?c", "./gone", "''"] {
        a.mem(&format!("model install {no_name}")).exits(2);
    }
    assert!(!in_data(&a, "model.new").exists());
    assert_goes_by_meaning(&a);

    a.ok("model remove").says("Removed the model");
    assert!(!in_data(&a, "model").exists());
    assert!(!in_data(&a, "vectors").exists());
    a.mem(&format!("search {LATE_PAYERS}"))
        .exits(1)
        .never_says("warning");
}

/// `damage` is done to the installed model's folder. Commands then say `cause`, and go on by words.
#[track_caller]
fn assert_survives(a: &Machine, cause: &str, damage: impl Fn(&Path)) {
    install(a, "default");
    damage(&in_data(a, "model"));
    a.ok("search overdue accounts reminders")
        .says("dunning.md")
        .says(cause)
        .says("git mem model install");
    a.ok("search --words overdue").never_says("warning");
    a.mem("model").exits(4).says(cause);
    a.mem("doctor").exits(1).says(cause);
    a.hook("SessionStart", serde_json::json!({})).says(cause);
    let input = serde_json::json!({ "prompt": "overdue accounts reminders", "session_id": cause });
    assert_contains(&a.hook("UserPromptSubmit", input).stdout, DUNNING);
}

fn overwrite_the_middle(file: &Path) {
    let mut file = fs::File::options().write(true).open(file).unwrap();
    file.seek(SeekFrom::Start(60_000_000)).unwrap();
    file.write_all(&[0; 4096]).unwrap();
}

#[test]
#[ignore = "needs the models"]
fn a_damaged_model_is_named_and_search_goes_on_by_words() {
    let world = World::new();
    let a = machine_with_notes(&world);
    a.ok("archive dunning");
    assert_survives(&a, "model.safetensors is missing", |it| {
        remove(it.join(WEIGHTS))
    });
    assert_survives(&a, "files have changed", |it| {
        overwrite_the_middle(&it.join(WEIGHTS))
    });
    assert_survives(&a, "git-mem.json", |it| {
        write(&it.join("git-mem.json"), "{")
    });

    install(&a, "default");
    remove(in_data(&a, "model").join(WEIGHTS));
    let source = model("default").canonicalize().unwrap();
    let same_model = format!("git mem model install {}", source.display());
    a.mem("model").says(&same_model);

    // A restore from a backup changes only the times.
    install(&a, "default");
    let config = in_data(&a, "model").join("config.json");
    write(&config, read(&config));
    assert_goes_by_meaning(&a);
}

#[test]
#[ignore = "needs the models"]
fn a_folder_that_holds_no_usable_model_is_refused_with_the_reason() {
    let world = World::new();
    let a = world.machine("a");
    let folder = a.project.join("copy");
    world.copy_folder(&model("default"), &folder);
    let config = read(&folder.join("config.json"));
    let dense = r#"[{"type": "sentence_transformers.models.Dense"}]"#;
    let with_config = |old: &str, new: &str| config.replace(old, new).into_bytes();
    let foreign_tokenizer = fs::read(model("multilingual").join("tokenizer.json")).unwrap();
    for (name, content, reason) in [
        (
            "config.json",
            with_config("\"bert\"", "\"mpnet\""),
            "its type is mpnet",
        ),
        ("config.json", with_config("384", "768"), "damaged"),
        (
            "config.json",
            with_config("heads\": 12", "heads\": 0"),
            "no attention heads",
        ),
        (
            "config.json",
            "<html>".into(),
            "config.json: expected value",
        ),
        ("modules.json", dense.into(), "models.Dense"),
        ("1_Pooling/config.json", "{}".into(), "pools neither"),
        ("tokenizer.json", "{}".into(), "tokenizer.json"),
        ("tokenizer.json", foreign_tokenizer, "that of another model"),
        (
            WEIGHTS,
            "version https://git-lfs.github.com/spec/v1".into(),
            "not in that format",
        ),
    ] {
        let file = folder.join(name);
        let sound = fs::read(&file).unwrap();
        write(&file, content);
        a.mem("model install copy").exits(4).says(reason);
        write(&file, sound);
    }
    a.mem("model install .").exits(4).says("is not a model");
    a.ok("model").says("No model is installed");

    // As an editor on Windows saves it, and with only the files that every model has.
    write(
        &folder.join("config.json"),
        format!("\u{feff}{}", config.replace('\n', "\r\n")),
    );
    remove(folder.join("modules.json"));
    remove(folder.join("1_Pooling"));
    a.ok("model install copy");
    a.ok("model remove");
    assert!(folder.join(WEIGHTS).exists());
}
