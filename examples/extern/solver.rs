//! solver.c in Rust.
//!
//!     rustc -O --crate-type cdylib solver.rs
//!     ulam run frame.json --extern solver=./libsolver.so
use std::os::raw::c_int;
use std::slice;

const WRONG_COUNTS: c_int = -1000;
const STEP: f64 = 2e-4;
const YIELD_FORCE: f64 = 1e5;

fn solve([mass, stiffness, mut load]: [f64; 3]) -> [f64; 2] {
    let (mut speed, mut drift, mut force) = (0.0, 0.0, 0.0);
    let mut peaks = [0.0f64; 2];
    for _ in 0..500 {
        speed += STEP / mass * (load - force);
        drift += STEP * speed;
        force = YIELD_FORCE.min(force + stiffness * STEP * speed);
        load *= 0.998;
        peaks = [peaks[0].max(force), peaks[1].max(drift)];
    }
    peaks
}

#[no_mangle]
pub unsafe extern "C" fn solver(
    count: c_int,
    argument_count: c_int,
    arguments: *const [f64; 3],
    result_count: c_int,
    results: *mut [f64; 2],
) -> c_int {
    if (argument_count, result_count) != (3, 2) {
        return WRONG_COUNTS;
    }
    let arguments = slice::from_raw_parts(arguments, count as usize);
    let results = slice::from_raw_parts_mut(results, count as usize);
    for (result, &call) in results.iter_mut().zip(arguments) {
        *result = solve(call);
    }
    0
}
