//! Servers on loopback, and a sync over a real sshd.

use crate::world::*;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

pub struct Server(Child);

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port()
}

impl Server {
    pub fn start(command: &mut Command, port: u16) -> Server {
        let server = Server(
            command
                .stdin(Stdio::null())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        );
        eventually(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

#[test]
#[ignore = "needs sshd"]
fn a_sync_goes_over_ssh_through_an_alias() {
    let (world, port) = (World::new(), free_port());
    let root = world.root.display();
    for key in ["host", "good", "bad"] {
        Run::of(
            world
                .admin()
                .command("ssh-keygen")
                .args(["-q", "-t", "ed25519", "-N", "", "-f", key]),
            "",
        )
        .exits(0);
    }
    let settings = format!(
        "ListenAddress 127.0.0.1:{port}\nHostKey {root}/host\nAuthorizedKeysFile {root}/good.pub\nStrictModes no\nPidFile none\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nUsePAM yes\nPermitUserRC no\nSetEnv HOME={root}\n"
    );
    write(&world.root.join("sshd_config"), settings);
    let server = Server::start(
        world
            .admin()
            .command("/usr/sbin/sshd")
            .args(["-D", "-f", &format!("{root}/sshd_config")]),
        port,
    );
    let give_key = |machine: &Machine, key: &str| {
        let alias = format!(
            "Host notes\nHostName 127.0.0.1\nPort {port}\nIdentityFile {root}/{key}\nIdentitiesOnly yes\nStrictHostKeyChecking no\nUserKnownHostsFile {root}/known\nLogLevel ERROR\n"
        );
        write(&machine.home.join(".ssh/config"), alias);
        // ssh takes the home from the password file, so it must be told of the scratch one.
        machine.git("config core.sshCommand 'ssh -F ~/.ssh/config'");
    };
    let [a, b] = ["a", "b"].map(|name| world.machine(name));
    for (machine, note) in [(&a, "one"), (&b, "two")] {
        give_key(machine, "good");
        machine.learn(note);
        machine.ok(&format!("init --remote notes:{}", world.remote));
    }
    converge(&[&a, &b]);
    assert!(a.has("two.md"));
    give_key(&a, "bad");
    a.mem("sync")
        .exits(4)
        .says("refused the login")
        .says("Permission denied");
    drop(server);
    b.mem("sync").exits(3);
}
