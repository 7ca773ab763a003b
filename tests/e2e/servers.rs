//! Servers on loopback, and a sync over a real sshd.

use crate::world::*;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

/// A server's process, which is killed when this is dropped.
pub struct Server(Child);

pub fn free_port() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap().port()
}

impl Server {
    /// Starts `command`, and waits until it listens on `port`.
    pub fn start(command: &mut Command, port: u16) -> Server {
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let server = Server(command.spawn().unwrap());
        eventually(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // This also runs when a test fails, and a second panic would abort all tests.
        if let Err(error) = self.0.kill() {
            eprintln!("cannot kill the server: {error}");
        }
        if let Err(error) = self.0.wait() {
            eprintln!("cannot wait for the server: {error}");
        }
    }
}

/// Makes an ssh key with no passphrase, at `path` from the machine's project.
pub fn make_ssh_key(machine: &Machine, path: &str) {
    let arguments = ["-q", "-t", "ed25519", "-N", "", "-f", path];
    machine.run_program("ssh-keygen", &arguments).exits(0);
}

/// Starts an sshd that accepts the key `good` and refuses the key `bad`. It makes both, in the
/// world's top folder.
fn start_sshd(world: &World, port: u16) -> Server {
    let admin = world.admin();
    for key in ["host", "good", "bad"] {
        make_ssh_key(&admin, key);
    }
    let root = world.root.display();
    let settings = format!(
        "ListenAddress 127.0.0.1:{port}\n\
         HostKey {root}/host\n\
         AuthorizedKeysFile {root}/good.pub\n\
         StrictModes no\n\
         PidFile none\n\
         PasswordAuthentication no\n\
         KbdInteractiveAuthentication no\n\
         UsePAM yes\n\
         PermitUserRC no\n\
         SetEnv HOME={root}\n"
    );
    let settings_file = world.root.join("sshd_config");
    write(&settings_file, settings);

    let mut sshd = admin.command("/usr/sbin/sshd");
    sshd.args(["-D", "-f"]).arg(settings_file);
    Server::start(&mut sshd, port)
}

/// Makes the host name `notes` log in to the test's sshd with `key`.
fn set_ssh_alias(world: &World, machine: &Machine, port: u16, key: &str) {
    let root = world.root.display();
    let alias = format!(
        "Host notes\n\
         HostName 127.0.0.1\n\
         Port {port}\n\
         IdentityFile {root}/{key}\n\
         IdentitiesOnly yes\n\
         StrictHostKeyChecking no\n\
         UserKnownHostsFile {root}/known\n\
         LogLevel ERROR\n"
    );
    write(&machine.home.join(".ssh/config"), alias);
    // ssh takes the home from the password file, so it must be told of the scratch one.
    machine.git("config core.sshCommand 'ssh -F ~/.ssh/config'");
}

#[test]
#[ignore = "needs sshd"]
fn a_sync_goes_over_ssh_through_an_alias() {
    let world = World::new();
    let port = free_port();
    let server = start_sshd(&world, port);
    let a = world.machine("a");
    let b = world.machine("b");
    a.learn("one");
    b.learn("two");
    for machine in [&a, &b] {
        set_ssh_alias(&world, machine, port, "good");
        machine.ok(&format!("init --remote notes:{}", world.remote));
    }
    converge(&[&a, &b]);
    assert!(a.has("two.md"));

    set_ssh_alias(&world, &a, port, "bad");
    a.mem("sync")
        .exits(4)
        .says("refused the login")
        .says("Permission denied");

    drop(server);
    b.mem("sync").exits(3);
}
