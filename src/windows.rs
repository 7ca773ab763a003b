//! What Windows can do with processes and the standard library cannot.

use std::ffi::OsStr;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, ExitStatus};
use std::ptr::null;
use windows_sys::Win32::Foundation::{FALSE, HANDLE, WAIT_FAILED, WAIT_TIMEOUT};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, CreateProcessW, GetExitCodeProcess, INFINITE,
    OpenProcess, PROCESS_INFORMATION, PROCESS_SYNCHRONIZE, STARTF_USESTDHANDLES, STARTUPINFOW,
    WaitForSingleObject,
};
use windows_sys::core::BOOL;

/// A process that shares nothing with ours. Its methods are those of [`Child`].
pub struct Detached {
    process: OwnedHandle,
    id: u32,
}

impl Detached {
    /// Starts `program` in `folder`, with no streams. No word of `arguments` may need quotes.
    ///
    /// `Command` would pass on every handle that we inherited, whatever streams it is given. One of
    /// those is a hook's output, and the agent reads that until its last holder has ended.
    pub fn spawn(program: &Path, arguments: &[&str], folder: &Path) -> io::Result<Detached> {
        let program = wide(program);
        let mut line = wide(format!("git-mem {}", arguments.join(" ")));
        let folder = wide(folder);
        let startup = STARTUPINFOW {
            cb: size_of::<STARTUPINFOW>() as u32,
            dwFlags: STARTF_USESTDHANDLES,
            ..Default::default()
        };
        // It gets a hidden console, which its children share. If it had none at all, Windows would
        // open a window for each git that it starts.
        let flags = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP;
        let inherits_handles = FALSE;
        let mut started = PROCESS_INFORMATION::default();
        // SAFETY: each string ends in a NUL and outlives the call. On success both handles are ours.
        unsafe {
            check(CreateProcessW(
                program.as_ptr(),
                line.as_mut_ptr(),
                null(),
                null(),
                inherits_handles,
                flags,
                null(),
                folder.as_ptr(),
                &startup,
                &mut started,
            ))?;
            drop(own(started.hThread));
            Ok(Detached {
                process: own(started.hProcess)?,
                id: started.dwProcessId,
            })
        }
    }

    pub fn id(&self) -> u32 {
        self.id
    }

    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        if !ends_within(&self.process, 0)? {
            return Ok(None);
        }
        self.wait().map(Some)
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        ends_within(&self.process, INFINITE)?;
        let mut code = 0;
        // SAFETY: the handle is open, and `code` outlives the call.
        check(unsafe { GetExitCodeProcess(self.process.as_raw_handle(), &mut code) })?;
        Ok(ExitStatus::from_raw(code))
    }
}

/// A process and all that it starts from now on. Windows calls this a job.
pub struct Family(OwnedHandle);

impl Family {
    pub fn of(child: &Child) -> io::Result<Family> {
        // SAFETY: both arguments may be null, and the new handle is ours.
        let job = unsafe { own(CreateJobObjectW(null(), null())) }?;
        // SAFETY: both handles are open.
        check(unsafe { AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle()) })?;
        Ok(Family(job))
    }

    pub fn stop(&self) -> io::Result<()> {
        const EXIT_CODE: u32 = 1;
        // SAFETY: the handle is open.
        check(unsafe { TerminateJobObject(self.0.as_raw_handle(), EXIT_CODE) })
    }
}

/// Whether a process that we may look at has this id, and has not ended.
pub fn is_alive(id: u32) -> bool {
    // SAFETY: any id may be asked for, and the new handle is ours.
    let opened = unsafe { own(OpenProcess(PROCESS_SYNCHRONIZE, FALSE, id)) };
    opened.is_ok_and(|process| matches!(ends_within(&process, 0), Ok(false)))
}

fn ends_within(process: &OwnedHandle, milliseconds: u32) -> io::Result<bool> {
    // SAFETY: the handle is open.
    match unsafe { WaitForSingleObject(process.as_raw_handle(), milliseconds) } {
        WAIT_FAILED => Err(io::Error::last_os_error()),
        WAIT_TIMEOUT => Ok(false),
        _ => Ok(true),
    }
}

/// # Safety
///
/// `handle` is what a call has just returned: null for a failure, or else open and no one else's.
unsafe fn own(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the caller has promised it.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn check(succeeded: BOOL) -> io::Result<()> {
    if succeeded == FALSE {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}

/// Text as Windows takes it: UTF-16, with a NUL at the end.
fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}
