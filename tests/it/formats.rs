//! What earlier releases stored still opens, whole. A fixture is never remade: a new format gets a new one.
//!
//! The people are simulated, and default models have 48 filters a bank, which keeps them small.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::Station;

const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1");
const MODEL_2: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/model-2");
const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/data/examples/enrollment.jsonl");

fn copy_of(fixture: &str) -> Station {
    let station = Station::new();
    assert!(
        Command::new("cp").args(["-r", &format!("{fixture}/station")]).arg(station.home()).status().unwrap().success()
    );
    station
}

fn roster(station: &Station) -> Value {
    let facts = |row: &Value| ["subject", "hand", "trials", "sessions", "held", "status"].map(|key| row[key].clone());
    json!(station.json(&["list"]).exits(0).all("person").iter().map(facts).collect::<Vec<_>>())
}

fn format_1_roster() -> Value {
    json!([
        ["p001", "right", 10, 1, 5, "ready"],
        ["p002", "right", 10, 1, 0, "ready"],
        ["p003", "right", 13, 2, 0, "ready"],
        ["p004", "right", 10, 1, 0, "disabled"],
        ["p007", "left", 3, 1, 0, "ready"],
        ["p008", "right", 4, 1, 0, "unfinished"],
        ["Ω-5", "right", 10, 1, 0, "ready"],
    ])
}

#[test]
fn a_format_1_station_opens_replays_and_trains() {
    let station = copy_of(FORMAT_1);
    station.ok(&["check"]);
    assert_eq!(roster(&station), format_1_roster());
    station.ok(&["audit"]).says("rig calibrated").says("a person was erased").says("p001: accept, 2.5887");
    for (journal, outcome) in [("2", "accept"), ("3", "reject"), ("5", "identified")] {
        assert_eq!(station.json(&["replay", journal]).exits(0).last("verdict")["outcome"], outcome);
    }
    for journal in ["1", "4", "6", "7"] {
        assert!(station.json(&["replay", journal]).exits(0).all("trial").len() >= 3);
    }
    station.ok(&["train"]).says("GRU");
    assert_eq!(roster(&station), format_1_roster());
}

#[test]
fn a_format_1_archive_restores_its_people() {
    let station = Station::new();
    station.ok(&["merge", &format!("{FORMAT_1}/archive.tar.gz")]);
    assert_eq!(roster(&station), format_1_roster());
}

#[test]
fn a_version_2_model_gives_the_verdicts_it_gave() {
    let station = copy_of(MODEL_2);
    station.ok(&["check"]);
    for (journal, outcome) in [("1", "accept"), ("2", "reject")] {
        assert_eq!(station.json(&["replay", journal]).exits(0).last("verdict")["outcome"], outcome);
    }
}

#[test]
fn the_example_replays_and_has_a_push_for_the_gate_to_refuse() {
    let station = Station::new();
    assert_eq!(station.json(&["replay", EXAMPLE]).exits(0).last("trial")["kept"], 6);
    let changed = station.json(&["replay", EXAMPLE, "--min-correlation", "-1"]).exits(1).all("difference");
    assert_eq!(changed[0]["recorded"]["reason"], "low-correlation");
}
