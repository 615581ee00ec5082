//! What differs between Unix and Windows.

pub use imp::*;

#[cfg(unix)]
mod imp {
    use std::os::unix::process::CommandExt;
    use std::path::Path;
    use std::process::Command;

    use sysinfo::{Pid, Process};
    use tokio::net::TcpSocket;

    /// People write `source` and `[[`, which Debian's `sh` lacks.
    pub fn shell(lines: &[&str]) -> Command {
        let mut shell = Command::new(if Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" });
        // A last line keeps the shell from replacing itself with a program that might hide our mark.
        shell.arg("-c").arg(lines.join("\n") + "\n\nexit");
        shell
    }

    /// Its own session, out of reach of the terminal's Ctrl-C and hang-up.
    #[expect(unsafe_code)]
    pub fn detach(command: &mut Command) -> &mut Command {
        // SAFETY: `setsid` is async-signal-safe, and cannot fail in a process that was just forked.
        unsafe {
            command.pre_exec(|| {
                libc::setsid();
                Ok(())
            })
        }
    }

    /// The launched shell that a process leads back to, even after that shell has exited.
    pub fn launched_by(process: &Process) -> Option<Pid> {
        process.session_id()
    }

    pub fn refuse_at_once(_: &TcpSocket) {}
}

#[cfg(windows)]
mod imp {
    use std::os::windows::io::{AsRawHandle, AsRawSocket};
    use std::os::windows::process::CommandExt;
    use std::process::Command;
    use std::{io, ptr};

    use sysinfo::{Pid, Process};
    use tokio::net::TcpSocket;
    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
    use windows_sys::Win32::Networking::WinSock::{IOC_IN, IOC_VENDOR, SOCKET, WSAIoctl};
    use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW};

    /// With `/s`, `cmd` strips the outer quotes and takes the rest as typed. It reads only one line.
    pub fn shell(lines: &[&str]) -> Command {
        let lines: Vec<_> = lines.iter().copied().filter(|line| !line.trim().is_empty()).collect();
        let mut shell = Command::new("cmd.exe");
        // The log is UTF-8, and `cmd` would otherwise complain in the console's code page, such as GBK.
        shell.args(["/d", "/s", "/c"]).raw_arg(format!("\"chcp 65001 >nul& {}\"", lines.join("&& ")));
        shell
    }

    /// A hidden console of its own, and none of our pipes: whoever reads them waits for their last holder.
    #[expect(unsafe_code)]
    pub fn detach(command: &mut Command) -> &mut Command {
        for handle in
            [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()]
        {
            // SAFETY: the call takes no pointer, and merely fails for a handle that is not open.
            unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
        }
        command.creation_flags(CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP)
    }

    /// The launched shell that a process leads back to, even after that shell has exited.
    pub fn launched_by(process: &Process) -> Option<Pid> {
        process.parent()
    }

    /// Windows otherwise knocks at a closed port for two seconds before it believes the refusal.
    #[expect(unsafe_code, clippy::cast_possible_truncation)]
    pub fn refuse_at_once(socket: &TcpSocket) {
        const SIO_TCP_INITIAL_RTO: u32 = IOC_IN | IOC_VENDOR | 0x11;
        // `TCP_INITIAL_RTO_PARAMETERS`: an unspecified round-trip time, no SYN retransmissions, and padding.
        let parameters = [0xFF_u8, 0xFF, 0xFE, 0];
        let mut returned = 0;
        // SAFETY: the socket is open, and both pointers outlive this synchronous call.
        unsafe {
            WSAIoctl(
                socket.as_raw_socket() as SOCKET,
                SIO_TCP_INITIAL_RTO,
                parameters.as_ptr().cast(),
                parameters.len() as u32,
                ptr::null_mut(),
                0,
                &raw mut returned,
                ptr::null_mut(),
                None,
            );
        }
    }
}
