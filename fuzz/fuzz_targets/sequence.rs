//! Any text is refused, or gives a sequence that reads back from its own text.
#![no_main]

use acme_driver::Sequence;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(sequence) = text.parse::<Sequence>() {
        assert_eq!(sequence.to_string().parse().ok(), Some(sequence));
    }
});
