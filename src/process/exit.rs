//! What must happen before this process ends, even if a signal ends it: child processes stop, and the terminal is
//! restored. `timeout` and the kubelet send their signal only to our own process.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Once, PoisonError, Weak};
use std::{fs, io, thread};

use shared_child::SharedChild;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

type Action = Box<dyn FnOnce() + Send>;

static CHILDREN: Mutex<Vec<Weak<SharedChild>>> = Mutex::new(Vec::new());
static ACTIONS: Mutex<Vec<Action>> = Mutex::new(Vec::new());

static IS_STOP_AWAITED: AtomicBool = AtomicBool::new(false);
static IS_STOP_REQUESTED: AtomicBool = AtomicBool::new(false);

/// While a command has this value, the first signal only asks it to stop, so that it can finish its work and exit with 0.
pub struct StopRequest(());

impl StopRequest {
    pub fn listen() -> Self {
        IS_STOP_AWAITED.store(true, Ordering::Relaxed);
        handle_signals();
        Self(())
    }

    pub fn is_made(&self) -> bool {
        IS_STOP_REQUESTED.load(Ordering::Relaxed)
    }
}

/// Starts a child process that `clean_up` will kill.
pub fn spawn(command: &mut Command) -> io::Result<Arc<SharedChild>> {
    handle_signals();
    let mut children = CHILDREN.lock().unwrap_or_else(PoisonError::into_inner);
    let child = Arc::new(SharedChild::spawn(command)?);
    children.retain(|child| child.strong_count() > 0);
    children.push(Arc::downgrade(&child));
    Ok(child)
}

pub fn on_exit(action: impl FnOnce() + Send + 'static) {
    handle_signals();
    let mut actions = ACTIONS.lock().unwrap_or_else(PoisonError::into_inner);
    actions.push(Box::new(action));
}

/// Kills every child process, and runs the actions of `on_exit`. Call this only when the process is about to exit. If a
/// signal is already ending the process, this does not return.
pub fn clean_up() {
    // Both locks stay held, so that no other child starts and nobody else cleans up.
    let children = CHILDREN.lock().unwrap_or_else(PoisonError::into_inner);
    for child in children.iter().filter_map(Weak::upgrade) {
        _ = child.kill();
    }
    let mut actions = ACTIONS.lock().unwrap_or_else(PoisonError::into_inner);
    for action in actions.drain(..) {
        action();
    }
    std::mem::forget((children, actions));
}

fn handle_signals() {
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| {
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        let mut handled = vec![SIGINT, SIGTERM];
        // A handler would undo `nohup`. Only Linux shows whether the signal is ignored.
        if ignores_hang_up(&status) == Some(false) {
            handled.push(SIGHUP);
        }
        let Ok(mut signals) = Signals::new(handled) else {
            return;
        };
        thread::spawn(move || {
            for signal in signals.forever() {
                if IS_STOP_AWAITED.swap(false, Ordering::Relaxed) {
                    IS_STOP_REQUESTED.store(true, Ordering::Relaxed);
                    continue;
                }
                clean_up();
                _ = emulate_default_handler(signal);
            }
        });
    });
}

/// `status` is the text of `/proc/self/status`.
fn ignores_hang_up(status: &str) -> Option<bool> {
    let mask = status
        .lines()
        .find_map(|line| line.strip_prefix("SigIgn:"))?;
    let mask = u64::from_str_radix(mask.trim(), 16).ok()?;
    Some(mask & (1 << (SIGHUP - 1)) != 0)
}
