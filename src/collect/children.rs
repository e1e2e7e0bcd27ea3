//! Kills our child processes when a signal is sent only to our own process, as `timeout` and the kubelet do.

use std::process::Command;
use std::sync::{Arc, Mutex, Once, PoisonError, Weak};
use std::{io, thread};

use shared_child::SharedChild;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

static RUNNING: Mutex<Vec<Weak<SharedChild>>> = Mutex::new(Vec::new());

pub fn spawn(command: &mut Command) -> io::Result<Arc<SharedChild>> {
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| {
        if let Ok(signals) = Signals::new([SIGHUP, SIGINT, SIGTERM]) {
            thread::spawn(move || stop_on_signal(signals));
        }
    });
    let mut running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
    let child = Arc::new(SharedChild::spawn(command)?);
    running.retain(|child| child.strong_count() > 0);
    running.push(Arc::downgrade(&child));
    Ok(child)
}

fn stop_on_signal(mut signals: Signals) {
    let Some(signal) = signals.forever().next() else {
        return;
    };
    stop_all();
    _ = emulate_default_handler(signal);
}

/// Kills every running client. Call this only when the process is about to exit.
pub fn stop_all() {
    let running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
    for child in running.iter().filter_map(Weak::upgrade) {
        _ = child.kill();
    }
    // The lock stays held, so that no other client starts.
    std::mem::forget(running);
}
