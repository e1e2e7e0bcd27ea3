//! Reads single key presses from the terminal, and leaves the terminal as it was.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use rustix::process::getpgrp;
use rustix::termios::{self, LocalModes, OptionalActions, Termios};

use crate::process;

pub struct Keyboard {
    /// The mode in which keys arrive at once. It is None once the terminal has been restored for good.
    single_keys: Arc<Mutex<Option<Termios>>>,
}

impl Keyboard {
    /// Returns None if stdin is not a terminal that we have to ourselves.
    pub fn open() -> Option<Self> {
        let original = termios::tcgetattr(io::stdin())
            .ok()
            .filter(|_| !is_in_background())?;
        let mut single_keys = original.clone();
        single_keys.local_modes -= LocalModes::ICANON | LocalModes::ECHO;
        let single_keys = Arc::new(Mutex::new(Some(single_keys)));
        let at_exit = Arc::clone(&single_keys);
        process::on_exit(move || {
            at_exit
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .take();
            if !is_in_background() {
                _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, &original);
            }
        });
        Some(Self { single_keys })
    }

    /// Returns whether the user has pressed `q` since the last call. It does not wait.
    pub fn wants_to_quit(&self) -> bool {
        let single_keys = self
            .single_keys
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let Some(single_keys) = single_keys.as_ref().filter(|_| !is_in_background()) else {
            return false;
        };
        // The shell resets the terminal when it suspends us, so the mode is checked each time.
        let stdin = io::stdin();
        if termios::tcgetattr(&stdin).is_ok_and(|now| now.local_modes.contains(LocalModes::ICANON))
        {
            _ = termios::tcsetattr(&stdin, OptionalActions::Now, single_keys);
        }
        let mut keys = [0; 64];
        rustix::io::ioctl_fionread(&stdin).is_ok_and(|waiting| waiting > 0)
            && rustix::io::read(&stdin, &mut keys).is_ok_and(|count| keys[..count].contains(&b'q'))
    }
}

/// A background job that touches its terminal gets stopped.
fn is_in_background() -> bool {
    termios::tcgetpgrp(io::stdin()).is_ok_and(|foreground| foreground != getpgrp())
}
