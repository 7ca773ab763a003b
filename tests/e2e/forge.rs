//! Team memory on a real Gitea.

use crate::servers::{Server, free_port};
use crate::world::*;
use serde_json::{Value, json};

const PASSWORD: &str = "only-for-this-test-1";

struct Gitea {
    _server: Server,
    admin: Machine,
    host: String,
}

impl Gitea {
    fn start(world: &World) -> Gitea {
        let (port, home) = (free_port(), world.root.join("gitea"));
        let settings = format!(
            "I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\n[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = http://127.0.0.1:{port}/\nDISABLE_SSH = true\nOFFLINE_MODE = true\n[database]\nDB_TYPE = sqlite3\n[security]\nINSTALL_LOCK = true\nPASSWORD_HASH_ALGO = pbkdf2_v1\n[actions]\nENABLED = false\n[cron.update_checker]\nENABLED = false\n"
        );
        write(&home.join("app.ini"), settings);
        let admin = Machine {
            home: home.clone(),
            project: home.clone(),
            ..world.admin()
        };
        let gitea = |arguments: &str| {
            let mut command = admin.command("gitea");
            command
                .env("USER", "gitea")
                .arg("-w")
                .arg(&home)
                .arg("-c")
                .arg(home.join("app.ini"))
                .args(arguments.split(' '));
            command
        };
        Run::of(&mut gitea("migrate"), "").exits(0);
        for name in ["lead", "a", "b", "c"] {
            Run::of(&mut gitea(&format!("admin user create --username {name} --password {PASSWORD} --email {name}@example.com --must-change-password=false")), "").exits(0);
        }
        Gitea {
            _server: Server::start(&mut gitea("web"), port),
            admin,
            host: format!("127.0.0.1:{port}"),
        }
    }

    fn try_call(&self, method: &str, path: &str, body: Value) -> Run {
        let url = format!("http://lead:{PASSWORD}@{}/api/v1/{path}", self.host);
        Run::of(
            self.admin.command("curl").args([
                "-sS",
                "--fail-with-body",
                "-X",
                method,
                "-H",
                "content-type: application/json",
                "-d",
                &body.to_string(),
                &url,
            ]),
            "",
        )
    }

    fn call(&self, method: &str, path: &str, body: Value) -> Value {
        serde_json::from_str(&self.try_call(method, path, body).exits(0).stdout).unwrap_or_default()
    }

    /// The forge works out in the background whether it can.
    fn merge(&self, number: &Value, style: &str) {
        eventually(|| {
            self.try_call(
                "POST",
                &format!("repos/lead/app/pulls/{number}/merge"),
                json!({ "Do": style }),
            )
            .code
                == 0
        });
    }
}

#[test]
#[ignore = "needs gitea"]
fn three_people_share_through_pull_requests() {
    let world = World::new();
    let forge = Gitea::start(&world);
    forge.call(
        "POST",
        "user/repos",
        json!({ "name": "app", "private": true, "auto_init": true }),
    );
    let people = [("a", "write"), ("b", "write"), ("c", "read")].map(|(name, permission)| {
        forge.call("PUT", &format!("repos/lead/app/collaborators/{name}"), json!({ "permission": permission }));
        let person = world.machine(name).with_project("code", &format!("http://{}/lead/app.git", forge.host));
        person
            .git(&format!("config credential.helper '!f() {{ echo username={name}; echo password={PASSWORD}; }}; f'"));
        person.ok(if name == "a" { "team init" } else { "team join" });
        person.learn(&format!("from-{name}"));
        person.learn(&format!("unshared-{name}"));
        (name, person)
    });
    forge.call(
        "POST",
        "repos/lead/app/branch_protections",
        json!({ "rule_name": "mem/team", "enable_push": false }),
    );
    std::thread::scope(|scope| {
        for (name, person) in &people {
            scope.spawn(move || {
                person
                    .ok(&format!("share from-{name}"))
                    .says("/lead/app/pulls/")
            });
        }
    });
    let [(_, a), (_, b), (_, c)] = &people;
    c.append("from-c.md", "\nAn afterthought.\n");
    c.ok("share from-c").says("Updated");
    let open = forge.call("GET", "repos/lead/app/pulls", json!({}));
    let of = |name: &str| {
        open.as_array()
            .unwrap()
            .iter()
            .find(|request| request["user"]["login"] == name)
            .unwrap()
            .clone()
    };
    assert_eq!(
        (
            open.as_array().unwrap().len(),
            &of("a")["base"]["ref"],
            &of("a")["title"]
        ),
        (
            3,
            &json!("mem/team"),
            &json!("Add from-a.md in team memory, from a")
        )
    );
    assert!(
        of("a")["body"]
            .as_str()
            .unwrap()
            .contains("- added from-a.md (project): About from-a\n")
    );
    b.ok("sync");
    assert!(!b.has("team-memory/from-a.md"));

    // Gitea lets no one else push to a pull request that was opened by push, so the reviewer edits its branch.
    let reviewer = world.clone_of(
        &format!("http://lead:{PASSWORD}@{}/lead/app.git", forge.host),
        "mem/proposal/b-example-com/from-b",
    );
    reviewer.replace(
        "from-b.md",
        "The fact of from-b.",
        "As the reviewer puts it.",
    );
    reviewer.commit_all().exits(0);
    reviewer.git("push -q");
    b.ok("share from-b").says("Updated");
    forge.merge(&of("a")["number"], "merge");
    forge.merge(&of("b")["number"], "squash");
    forge.merge(&of("c")["number"], "rebase");
    for (name, person) in &people {
        person.ok("sync").says("your own copy was archived");
        let text = person.all_text();
        for (fact, times) in [
            ("The fact of from-a.", 1),
            ("The fact of from-b.", 0),
            ("As the reviewer puts it.", 1),
            ("An afterthought.", 1),
        ] {
            assert_eq!(text.matches(fact).count(), times, "{name}: {text}");
        }
        assert_eq!(
            person.read("team-memory/MEMORY.md"),
            a.read("team-memory/MEMORY.md")
        );
    }
    let on_forge = world.objects_in(
        world
            .root
            .join("gitea/data/gitea-repositories/lead/app.git"),
    );
    assert!(on_forge.contains("from-a") && !on_forge.contains("unshared"));
    a.git("config credential.helper '!f() { echo username=a; echo password=wrong; }; f'");
    a.mem("sync").exits(4).says("refused the login");
}
