//! Team memory on a real Gitea.

use crate::servers::{Server, free_port};
use crate::world::*;
use serde_json::{Value, json};
use std::process::Command;
use std::thread;

/// The password of every account.
const PASSWORD: &str = "only-for-this-test-1";

/// A Gitea on loopback, with the accounts `lead`, `a`, `b` and `c`. Its API is called as `lead`.
struct Gitea {
    _server: Server,
    /// The machine that it runs on.
    admin: Machine,
    /// Its address and port.
    host: String,
}

fn gitea_settings(port: u16) -> String {
    format!(
        "I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\n\
         [server]\n\
         HTTP_ADDR = 127.0.0.1\n\
         HTTP_PORT = {port}\n\
         ROOT_URL = http://127.0.0.1:{port}/\n\
         DISABLE_SSH = true\n\
         OFFLINE_MODE = true\n\
         [database]\n\
         DB_TYPE = sqlite3\n\
         [security]\n\
         INSTALL_LOCK = true\n\
         PASSWORD_HASH_ALGO = pbkdf2_v1\n\
         [actions]\n\
         ENABLED = false\n\
         [cron.update_checker]\n\
         ENABLED = false\n"
    )
}

fn gitea_command(admin: &Machine, arguments: &str) -> Command {
    let mut command = admin.command("gitea");
    command.env("USER", "gitea");
    command.arg("-w").arg(&admin.home);
    command.arg("-c").arg(admin.home.join("app.ini"));
    command.args(arguments.split(' '));
    command
}

impl Gitea {
    fn start(world: &World) -> Gitea {
        let port = free_port();
        let home = world.root.join("gitea");
        write(&home.join("app.ini"), gitea_settings(port));
        let admin = Machine {
            home: home.clone(),
            project: home,
            ..world.admin()
        };

        Run::of(&mut gitea_command(&admin, "migrate"), "").exits(0);
        for name in ["lead", "a", "b", "c"] {
            let create_user = format!(
                "admin user create --username {name} --password {PASSWORD} \
                 --email {name}@example.com --must-change-password=false"
            );
            Run::of(&mut gitea_command(&admin, &create_user), "").exits(0);
        }
        Gitea {
            _server: Server::start(&mut gitea_command(&admin, "web"), port),
            admin,
            host: format!("127.0.0.1:{port}"),
        }
    }

    fn url_as_lead(&self, path: &str) -> String {
        format!("http://lead:{PASSWORD}@{}/{path}", self.host)
    }

    /// Calls the API, which may refuse.
    fn try_call(&self, method: &str, path: &str, body: &Value) -> Run {
        let mut curl = self.admin.command("curl");
        curl.args(["-sS", "--fail-with-body", "-X", method]);
        curl.args(["-H", "content-type: application/json"]);
        curl.args(["-d", &body.to_string()]);
        curl.arg(self.url_as_lead(&format!("api/v1/{path}")));
        Run::of(&mut curl, "")
    }

    #[track_caller]
    fn call(&self, method: &str, path: &str, body: &Value) -> Run {
        self.try_call(method, path, body).exits(0)
    }

    /// Gives an account `permission` on `lead/app`, and returns a machine that logs in as it.
    fn add_collaborator(&self, world: &World, name: &str, permission: &str) -> Machine {
        let path = format!("repos/lead/app/collaborators/{name}");
        self.call("PUT", &path, &json!({ "permission": permission }));
        let origin = format!("http://{}/lead/app.git", self.host);
        let machine = world.machine(name).with_project("code", &origin);
        set_login(&machine, name, PASSWORD);
        machine
    }

    fn merge(&self, request: &Value, style: &str) {
        let path = format!("repos/lead/app/pulls/{}/merge", request["number"]);
        let body = json!({ "Do": style });
        // Gitea works out in the background whether it can merge, and refuses until it knows.
        eventually(|| self.try_call("POST", &path, &body).code == 0);
    }
}

fn set_login(machine: &Machine, name: &str, password: &str) {
    let helper = format!("!f() {{ echo username={name}; echo password={password}; }}; f");
    machine.git(&format!("config credential.helper '{helper}'"));
}

/// The pull request that `author` opened.
fn request_by<'a>(requests: &'a Value, author: &str) -> &'a Value {
    json_array(requests)
        .iter()
        .find(|request| request["user"]["login"] == author)
        .expect("each person has opened a pull request")
}

/// Makes `lead/app`, whose team branch takes no direct push. Returns the machines of `a` and `b`,
/// who may write to it, and of `c`, who may only read.
fn set_up_team(world: &World, forge: &Gitea) -> [Machine; 3] {
    let repository = json!({ "name": "app", "private": true, "auto_init": true });
    forge.call("POST", "user/repos", &repository);
    let a = forge.add_collaborator(world, "a", "write");
    a.ok("team init");
    let b = forge.add_collaborator(world, "b", "write");
    b.ok("team join");
    let c = forge.add_collaborator(world, "c", "read");
    c.ok("team join");

    let protection = json!({ "rule_name": "mem/team", "enable_push": false });
    forge.call("POST", "repos/lead/app/branch_protections", &protection);
    [a, b, c]
}

/// Learns two notes, and proposes one of them.
fn learn_and_share(person: &Machine, name: &str) {
    person.learn(&format!("from-{name}"));
    person.learn(&format!("unshared-{name}"));
    person
        .ok(&format!("share from-{name}"))
        .says("/lead/app/pulls/");
}

fn reword_proposal_of_b(world: &World, forge: &Gitea) {
    // Gitea lets no one else push to a pull request that was opened by a push, so the reviewer
    // edits its branch.
    let branch = "mem/proposal/b-example-com/from-b";
    let reviewer = world.clone_of(&forge.url_as_lead("lead/app.git"), branch);
    reviewer.replace(
        "from-b.md",
        "The fact of from-b.",
        "As the reviewer puts it.",
    );
    reviewer.commit_and_push();
}

/// Requires that each note stands once, in the words that were merged.
#[track_caller]
fn assert_has_merged_notes(person: &Machine) {
    let text = person.all_text();
    for (fact, times) in [
        ("The fact of from-a.", 1),
        ("The fact of from-b.", 0),
        ("As the reviewer puts it.", 1),
        ("An afterthought.", 1),
    ] {
        let home = person.home.display();
        assert_eq!(text.matches(fact).count(), times, "{home}: {text}");
    }
}

#[test]
#[ignore = "needs gitea"]
fn three_people_share_through_pull_requests() {
    let world = World::new();
    let forge = Gitea::start(&world);
    let [a, b, c] = set_up_team(&world, &forge);
    thread::scope(|scope| {
        scope.spawn(|| learn_and_share(&a, "a"));
        scope.spawn(|| learn_and_share(&b, "b"));
        scope.spawn(|| learn_and_share(&c, "c"));
    });
    c.append("from-c.md", "\nAn afterthought.\n");
    c.ok("share from-c").says("Updated");

    let requests = forge.call("GET", "repos/lead/app/pulls", &json!({})).json();
    assert_eq!(json_array(&requests).len(), 3);
    let of_a = request_by(&requests, "a");
    assert_eq!(of_a["base"]["ref"], "mem/team");
    assert_eq!(of_a["title"], "Add from-a.md in team memory, from a");
    let description = json_text(&of_a["body"]);
    assert_contains(description, "- added from-a.md (project): About from-a\n");
    b.ok("sync");
    assert!(!b.has("team-memory/from-a.md"));

    reword_proposal_of_b(&world, &forge);
    b.ok("share from-b").says("Updated");
    forge.merge(of_a, "merge");
    forge.merge(request_by(&requests, "b"), "squash");
    forge.merge(request_by(&requests, "c"), "rebase");
    for person in [&a, &b, &c] {
        person.ok("sync").says("your own copy was archived");
        assert_has_merged_notes(person);
        let team_index = "team-memory/MEMORY.md";
        assert_eq!(person.read(team_index), a.read(team_index));
    }
    let repositories = forge.admin.home.join("data/gitea-repositories");
    let on_forge = world.objects_in(repositories.join("lead/app.git"));
    assert_contains(&on_forge, "from-a");
    assert_lacks(&on_forge, "unshared");

    set_login(&a, "a", "wrong");
    a.mem("sync").exits(4).says("refused the login");
}
