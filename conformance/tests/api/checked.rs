//! `JETCL_CHECK=1` names the line, the work-item, the buffer and the offset of a bad access.

use jetcl_conformance::{Arg, Grid};

use crate::support::{in_child, kernel, session};

/// Runs a body over 40 work-items in one group, and expects its second line to be reported with this text.
fn assert_reported(body: &str, text: Option<&str>) {
    in_child(&[("JETCL_CHECK", "1")], || {
        let session = session();
        let (x, table) = (session.buffer(&[0; 40]).unwrap(), session.buffer(&[0; 39]).unwrap());
        let head = "kernel void k(global int *x, constant int *table, local int *tile) { int i = get_local_id(0);";
        let checked = kernel(&session, &format!("{head}\n{body} }}"), &[x.arg(), table.arg(), Arg::Local(4 * 39)]);
        let outcome = session.launch(&checked, &Grid::new(&[40], &[40])).unwrap().wait();
        match (&session.take_reports()[..], text) {
            ([], None) => outcome.unwrap(),
            ([report], Some(text)) if report.contains(":2: ") && report.contains(text) => assert!(outcome.is_err()),
            (reports, _) => panic!("{reports:?}"),
        }
    })
    .cleanly();
}

#[test]
fn a_correct_kernel_passes() {
    assert_reported("if (i < 39) tile[i] = table[i]; barrier(CLK_LOCAL_MEM_FENCE); x[i] = tile[i % 39];", None);
}

#[test]
fn a_write_past_a_global_buffer() {
    assert_reported("x[i + 1] = 1;", Some("work-item (39, 0, 0) writes 4 bytes at offset 160 of 'x'"));
}

#[test]
fn a_read_before_a_constant_buffer() {
    assert_reported("x[i] = table[i - 1];", Some("work-item (0, 0, 0) reads 4 bytes at offset -4 of 'table'"));
}

#[test]
fn a_write_past_local_memory() {
    assert_reported("tile[i] = i; barrier(CLK_LOCAL_MEM_FENCE); x[i] = *tile;", Some("at offset 156 of 'tile'"));
}

#[test]
fn a_barrier_that_only_some_reach() {
    assert_reported("if (i < 7) barrier(CLK_GLOBAL_MEM_FENCE); x[i] = 1;", Some("a barrier that only 7 work-items"));
}
