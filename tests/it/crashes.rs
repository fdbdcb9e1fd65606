//! Kills, power cuts and disks that refuse: the old state or the new, and never an acknowledged trial lost.

use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::{Finished, PROGRAM, Rig, Running, Station};

/// The trials that a run reported as safely kept.
fn acknowledged(run: &Finished) -> Option<u64> {
    run.all("trial").last().and_then(|trial| trial["kept"].as_u64())
}

fn stored(station: &Station, name: &str) -> u64 {
    station.row(name)["trials"].as_u64().unwrap_or(0)
}

#[test]
fn two_hundred_kills_lose_no_acknowledged_trial() {
    let station = Station::trained();
    // With no gate, the count cannot fall for a good reason.
    station.configure("[enroll]\nmin_correlation = -1\n");
    let (mut rng, mut kills) = (ChaCha8Rng::seed_from_u64(1), 0);
    for index in 6.. {
        let (name, mut rig, mut kept) = (format!("q{index}"), Rig::new(index, 1), 0);
        let mut longest = 40;
        while station.row(&name)["status"] != "ready" {
            let (began, life) = (Instant::now(), Duration::from_millis(rng.random_range(0..longest)));
            let run = station.start(&rig, &["enroll", &name]).attend_until(&mut rig, || began.elapsed() > life);
            kills += usize::from(run.code.is_none());
            assert!(matches!(run.code, None | Some(0)), "{run:?}");
            kept = acknowledged(&run).unwrap_or(kept);
            assert!(stored(&station, &name) >= kept, "{run:?}");
            // Lives grow, so that they reach into training on a machine of any speed.
            longest += longest / 12;
        }
        assert_eq!(stored(&station, &name), 30);
        if kills >= 200 {
            break;
        }
    }
    station.ok(&["check", "--repair"]);
}

#[test]
fn check_finds_any_file_that_is_cut_short_and_nothing_panics() {
    let station = Station::with(0..5);
    station.ok(&["enroll", "p006", "--trials", "10", "--input", &station.log(5, 12, 1)]);
    station.live(&mut Rig::new(30, 1), &["verify", "p002"]).exits(1);
    let (archive, log) = (station.beside("backup"), station.log(0, 1, 1));
    station.ok(&["export", &archive]);
    for (path, contents) in station.files() {
        let grows_by_lines = path.ends_with("audit.jsonl") || path.ends_with("pushes.txt");
        for length in [contents.len() - 3, contents.len() / 2 / 17 * 17 + 3, 0] {
            if length == 0 && grows_by_lines {
                continue;
            }
            fs::write(&path, &contents[..length]).unwrap();
            station.run(&["check"]).exits(1).says(path.file_name().unwrap().to_str().unwrap());
            assert!(matches!(station.run(&["list"]).code, Some(0 | 2)));
        }
        if path.starts_with(station.home().join("profiles")) && !grows_by_lines {
            station.ok(&["merge", &archive]);
            assert_eq!(fs::read(&path).unwrap(), contents, "a merge mends {path:?}");
        }
        if path.extension().is_some_and(|ending| ending == "model") {
            station.run(&["verify", "p001", "--input", &log]).exits(4).says("train");
        }
        fs::write(&path, contents).unwrap();
    }
}

#[test]
fn a_disk_that_refuses_acknowledges_only_what_it_saved() {
    let station = Station::new();
    let launcher = ["sh", "-c", "trap '' XFSZ; ulimit -f 6000; exec \"$0\" \"$@\"", PROGRAM];
    let args = ["enroll", "p001", "--json", "--trials", "400", "--input", &station.log(0, 410, 1)];
    let run = Finished::from(station.through(&launcher, &args).output().unwrap()).exits(2).says("free some space");
    assert_eq!(acknowledged(&run), Some(stored(&station, "p001")));
    station.ok(&["check"]);
    station.ok(&["enroll", "p001", "--input", &station.log(0, 410, 2)]);
}

#[test]
#[ignore = "needs root, to mount a small disk"]
fn a_full_disk_and_a_read_only_one_are_named() {
    let station = Station::new();
    let (home, log) = (station.home().display().to_string(), station.log(0, 410, 1));
    fs::create_dir(&home).unwrap();
    let script = format!(
        "mount -t tmpfs -o size=5m none {home} && \"$0\" \"$@\" enroll p001 --trials 400 --input {log}; \
         mount -o remount,ro {home}; \"$0\" \"$@\" enroll p002 --input {log}; \"$0\" \"$@\" list; \"$0\" \"$@\" check"
    );
    let mut command = station.through(&["unshare", "--mount", "sh", "-c", &script, PROGRAM], &["--json"]);
    let run = Finished::from(command.output().unwrap()).exits(0).says("free some space").says("make the disk writable");
    assert_eq!(acknowledged(&run), run.last("person")["trials"].as_u64());
}

/// Kills `args` at each of its renames and removals in turn, and hands over each station that is left.
fn at_each_write(prepare: impl Fn() -> Station, args: &[&str], inspect: impl Fn(&Station)) {
    let original = prepare();
    let mut crashes = 0;
    for calls in ["rename,renameat,renameat2", "unlink,unlinkat"] {
        for nth in 1.. {
            let station = Station::new();
            assert!(Command::new("cp").arg("-a").args([original.home(), station.home()]).status().unwrap().success());
            let inject = format!("--inject={calls}:signal=KILL:when={nth}");
            let launcher = ["strace", "-f", "-o", "/dev/null", &inject, PROGRAM];
            if Running::start(station.through(&launcher, args).arg("--json")).finish().code.is_some() {
                break;
            }
            crashes += 1;
            station.ok(&["check"]);
            inspect(&station);
        }
    }
    assert!(crashes > 5, "only {crashes} crashes");
}

#[test]
#[ignore = "needs strace"]
fn a_crash_at_each_write_leaves_the_old_state_or_the_new() {
    let scratch = Station::new();
    at_each_write(
        || Station::with(0..1),
        &["import", &scratch.trials_file(1..4, 0)],
        |station| {
            assert!([1, 4].contains(&station.json(&["list"]).all("person").len()));
        },
    );
    let (first, second) = (scratch.log(6, 4, 1), scratch.log(6, 6, 2));
    at_each_write(Station::trained, &["enroll", "p007", "--trials", "4", "--input", &first], |station| {
        station.run(&["enroll", "p007", "--trials", "4", "--input", &second]);
        assert!(station.row("p007")["trials"] == 4 && station.row("p007")["status"] == "ready");
    });
    at_each_write(Station::trained, &["erase", "p002", "--yes"], |station| {
        assert_eq!(station.mentions("p002"), !station.row("p002").is_null());
        station.run(&["erase", "p002", "--yes"]);
        assert!(!station.mentions("p002") && station.row("p001")["status"] == "ready");
    });
}
