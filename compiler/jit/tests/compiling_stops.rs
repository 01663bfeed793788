//! No run of launches keeps compiling. Nothing is run here: each launch only reports a time.

mod support;

use std::time::Duration;

use jetcl_jit::{Extent, Launch, NdRange};
use support::{COMPILED, program};

const SOURCE: &str = "kernel void k(global int *a, int n) { a[get_global_id(0)] = n + get_local_id(0); }";

/// How many variants the first and the second of two thousand launches make. `shape` gives the global and local size
/// and the integer argument of each.
fn compilations(busy: Duration, shape: impl Fn(u64) -> [u64; 3]) -> [usize; 2] {
    let program = program(SOURCE, None);
    [0..1000, 1000..2000].map(|launches| {
        COMPILED.set(0);
        for [global, local, n] in launches.map(&shape) {
            let range = NdRange { dimensions: 1, offset: [0; 3], global: [global, 1, 1], local: Some([local, 1, 1]) };
            let (arguments, extents) =
                ([1 << 30, n].map(u64::to_le_bytes), [Extent { arg: 0, bytes: 1 << 30..1 << 31, format: 0 }]);
            let launch = Launch {
                range,
                arguments: arguments.as_flattened(),
                extents: &extents,
                reaches_other_memory: false,
                services: 0,
            };
            program.prepare(0, &launch).unwrap().finished(busy);
        }
        COMPILED.get()
    })
}

#[test]
fn a_kernel_that_takes_no_time_is_compiled_once() {
    assert_eq!(compilations(Duration::ZERO, |_| [4096, 64, 7]), [1, 0]);
}

#[test]
fn a_busy_kernel_is_tuned_and_then_left_alone_whatever_changes() {
    let shapes: [fn(u64) -> [u64; 3]; 4] = [
        |_| [65536, 64, 7],
        |i| [65536, 64, i],
        |i| [65536 + 64 * i, 64, 7],
        |i| [1000 * (i % 200 + 1), i % 200 + 1, i],
    ];
    for shape in shapes {
        let [early, late] = compilations(Duration::from_secs(1000), shape);
        assert!(early > 1, "it was never tuned");
        // Each set of facts has a search of its own, which seldom-used ones finish late.
        assert!(
            early + late <= 250 && (late == 0 || shape(0)[1] != shape(1)[1]),
            "{early} and then {late} for {:?}",
            shape(1)
        );
    }
}
