#![no_main]

use nodegroup_status::{Loader, transcript};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut loader = Loader::default();
    _ = loader.read("", bytes).and_then(|()| loader.finish());

    let small_window = 1 + bytes.len() % 300;
    assert_eq!(transcript(bytes, small_window), transcript(bytes, 1 << 14));
});
