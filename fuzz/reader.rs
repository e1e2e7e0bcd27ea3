#![no_main]

use nodegroup_status::{Loader, catalog_with_evidence, transcript};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let catalog = catalog_with_evidence(None);
    let mut loader = Loader::new(&catalog);
    _ = loader.read("", bytes).and_then(|()| loader.finish());

    let small_window = 1 + bytes.len() % 300;
    assert_eq!(
        transcript(&catalog, bytes, small_window),
        transcript(&catalog, bytes, 1 << 14)
    );
});
