//! The main job: enroll through a serial port, verify and identify.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;

use forceprint::rig::simulator::Flaw;
use rustix::process::Signal;

use crate::support::{Rig, Running, STRANGER, Station};

#[test]
fn six_people_enroll_and_owners_get_0_and_strangers_1() {
    let (station, mut rig) = (Station::new(), Rig::new(0, 1));
    let names = ["p001", "p002", "p003", "p004", "p005", "p006"];
    for (index, name) in names.into_iter().enumerate() {
        let run = station.live(rig.seat(index), &["enroll", name]).exits(0);
        assert_eq!((&run.last("trial")["kept"], &run.last("enrolled")["subject"]), (&30.into(), &name.into()));
        assert!(run.all("cue").len() >= run.all("trial").len());
        if index == 2 {
            station.live(&mut rig, &["verify", name]).exits(4).says("enroll 2 more");
        }
    }
    for (index, name) in names.into_iter().enumerate() {
        let verdict = station.live(rig.seat(index), &["verify", name]).exits(0).last("verdict");
        assert_eq!((&verdict["outcome"], &verdict["source"]), (&"accept".into(), &"live".into()));
        station.live(rig.seat(STRANGER + index), &["verify", name]).exits(1);
    }
    assert_eq!(station.live(rig.seat(3), &["identify", "--pushes", "3"]).exits(0).last("verdict")["subject"], "p004");
    let unknown = station.live(rig.seat(STRANGER), &["identify"]).exits(1).last("verdict");
    assert!(unknown["outcome"] == "unknown" && unknown["subject"].is_null());
    assert!(station.files().keys().all(|path| path.metadata().unwrap().permissions().mode() & 0o077 == 0));
}

#[test]
fn a_bad_push_is_a_retry_and_a_stopped_enrollment_resumes() {
    let (station, mut rig) = (Station::new(), Rig::new(0, 1));
    let mut enroll = station.start(&rig, &["enroll", "p001", "--trials", "10", "--hand", "left"]);
    (0..4).for_each(|_| _ = enroll.answer(&mut rig, "trial"));
    enroll.await_event(&mut rig, "cue");
    rig.push(Some(Flaw::Double));
    assert_eq!(enroll.await_event(&mut rig, "trial")["reason"], "double-push");
    enroll.signal(Signal::HUP).exits(3);
    assert_eq!(station.row("p001")["unfinished"]["kept"], 4);

    assert_eq!(station.live(&mut rig, &["enroll", "P001"]).exits(0).all("trial")[0]["kept"], 5);
    let row = station.row("p001");
    assert!(row["trials"] == 10 && row["sessions"] == 1 && row["hand"] == "left", "{row}");
    station.live(&mut rig, &["enroll", "p001"]).exits(2).says("--add");
}

#[test]
fn someone_who_cannot_finish_fails_to_enroll_and_keeps_their_trials() {
    let (station, mut rig) = (Station::new(), Rig::new(0, 1));
    let mut enroll = station.start(&rig, &["enroll", "p001"]);
    (0..3).for_each(|_| _ = enroll.answer(&mut rig, "trial"));
    enroll.await_event(&mut rig, "error");
    enroll.finish().exits(3).says("no push");
    assert!(station.row("p001")["status"] == "failed-to-enroll" && station.row("p001")["trials"] == 3);
}

#[test]
fn a_log_stands_in_for_a_port_and_never_counts_twice() {
    let station = Station::trained();
    let short = station.log(6, 8, 1);
    station.json(&["enroll", "p007", "--trials", "12", "--input", &short]).exits(3);
    station.json(&["enroll", "p007", "--input", &short]).exits(3).says("already-stored");
    station.json(&["enroll", "p007", "--input", &station.log(6, 8, 2)]).exits(0).last("trained");
    let verdict = station.json(&["verify", "p007", "--input", &station.log(6, 1, 3)]).exits(0).last("verdict");
    assert_eq!(verdict["source"], "file");
    station.json(&["verify", "p007", "--input", &station.log(6, 0, 3)]).exits(3);
}

#[test]
fn a_long_log_reports_every_attempt_in_order_and_replays() {
    let station = Station::new();
    let run = station.json(&["enroll", "p007", "--trials", "140", "--input", &station.log(6, 150, 1)]).exits(0);
    let kinds: Vec<_> = run.stdout.lines().map(|line| line.split('"').nth(3).unwrap()).collect();
    let attempts: Vec<_> = kinds.into_iter().filter(|&kind| kind == "cue" || kind == "trial").collect();
    assert!(attempts.len() >= 280 && attempts.chunks(2).all(|pair| pair == ["cue", "trial"]));
    assert_eq!(station.json(&["replay", "1"]).exits(0).all("trial").len(), attempts.len() / 2);
    assert_eq!(station.row("p007")["trials"], 140);
}

#[test]
fn trials_from_a_pipe_are_saved_while_it_stays_open() {
    let station = Station::new();
    let (input, mut pipe) = std::io::pipe().unwrap();
    let mut enroll =
        Running::reading(input, &mut station.command(&["enroll", "p007", "--json", "--input", "/dev/stdin"]));
    pipe.write_all(&std::fs::read(station.log(6, 5, 1)).unwrap()).unwrap();
    assert!(std::iter::from_fn(|| enroll.next(|| ())).any(|event| event["kept"] == 4 && event["needed"] == 30));
    enroll.signal(Signal::KILL);
    assert!(station.row("p007")["trials"].as_u64() >= Some(4));
}

#[test]
fn someone_elses_later_session_is_held_until_confirmed() {
    let station = Station::trained();
    station.json(&["enroll", "p001", "--add", "--trials", "10", "--input", &station.log(0, 12, 5)]).exits(0);
    let run = station.json(&["enroll", "p001", "--add", "--trials", "10", "--input", &station.log(1, 12, 5)]);
    assert_eq!(run.exits(3).last("held")["trials"], 10);
    assert!(station.row("p001")["trials"] == 30 && station.row("p001")["held"] == 10);
    station.ok(&["confirm", "p001"]);
    assert_eq!(station.row("p001")["trials"], 40);
}

#[test]
fn replacing_keeps_the_old_profile_until_the_new_is_complete() {
    let station = Station::trained();
    station.run(&["enroll", "p001", "--replace", "--trials", "12", "--input", &station.log(STRANGER, 6, 1)]).exits(3);
    station.ok(&["verify", "p001", "--input", &station.log(0, 1, 9)]);
    station.run(&["enroll", "p001", "--add", "--input", &station.log(STRANGER, 9, 2)]).exits(2).says("discard");
    station.ok(&["enroll", "p001", "--replace", "--input", &station.log(STRANGER, 9, 2)]);
    assert_eq!(station.row("p001")["trials"], 12);
    station.run(&["verify", "p001", "--input", &station.log(0, 1, 9)]).exits(1);
}

#[test]
fn a_new_name_for_an_enrolled_person_draws_a_warning() {
    let station = Station::trained();
    let run = station.json(&["enroll", "twin", "--trials", "10", "--input", &station.log(2, 12, 4)]).exits(0);
    assert_eq!(run.last("lookalike")["like"], "p003");
}

#[test]
fn a_station_with_one_channel_works_throughout() {
    let station = Station::new();
    station.configure("[rig]\nchannels = \"force\"\n");
    station.ok(&["import", &station.trials_file(0..6, 0)]);
    let without_displacement = |log: String| {
        let text = std::fs::read_to_string(log).unwrap();
        station.write(
            "force.txt",
            text.lines().map(|line| format!("{}\n", line.rsplit_once(',').unwrap().0)).collect::<String>(),
        )
    };
    station.ok(&["enroll", "p007", "--trials", "20", "--input", &without_displacement(station.log(6, 24, 1))]);
    station.ok(&["verify", "p007", "--pushes", "3", "--input", &without_displacement(station.log(6, 3, 2))]);
    station.run(&["verify", "p007", "--input", &without_displacement(station.log(STRANGER, 1, 2))]).exits(1);
}
