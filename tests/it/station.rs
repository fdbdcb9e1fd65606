//! The unattended station.

use std::fs;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::net::UnixDatagram;
use std::time::Duration;

use rustix::process::Signal;

use crate::support::{Finished, PROGRAM, Rig, Running, STRANGER, Station};

#[test]
fn it_waits_for_its_rig_follows_new_models_and_tells_systemd() {
    let (station, mut rig) = (Station::trained(), Rig::new(0, 1));
    let systemd = UnixDatagram::bind(station.beside("notify")).unwrap();
    rig.unplug();
    let mut command = station.command(&["station", "--json", "--port", &rig.path()]);
    let mut running =
        Running::start(command.env("NOTIFY_SOCKET", station.beside("notify")).env("WATCHDOG_USEC", "300000"));
    let listener = std::thread::spawn(move || {
        let (mut heard, mut buffer) = (String::new(), [0; 512]);
        systemd.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        while !heard.contains("STOPPING=1") {
            let length = systemd.recv(&mut buffer).unwrap();
            heard += str::from_utf8(&buffer[..length]).unwrap();
        }
        heard
    });
    assert_eq!(running.await_event(&mut rig, "link")["state"], "down");
    rig.plug_in();
    assert_eq!(running.answer(&mut rig, "verdict")["subject"], "p001");
    assert_eq!(running.answer(rig.seat(6), "verdict")["outcome"], "unknown");
    station.ok(&["enroll", "p007", "--input", &station.log(6, 34, 7)]);
    assert_eq!(running.answer(&mut rig, "verdict")["subject"], "p007");
    station.start(&rig, &["station"]).finish().exits(2).says("already running");

    let run = running.signal(Signal::TERM).exits(0);
    let heard = listener.join().unwrap();
    assert!(heard.contains("READY=1") && heard.contains("WATCHDOG=1"), "{heard}");
    // Journals without a push are gone, and the others hold every verdict.
    let sessions = run.all("session");
    let kept =
        sessions.iter().map(|session| session["path"].as_str().unwrap()).filter(|path| fs::exists(path).unwrap());
    let replayed = kept.flat_map(|path| station.json(&["replay", path]).exits(0).all("verdict"));
    assert_eq!(replayed.count(), 3);
}

#[test]
fn hooks_get_the_verdict_as_text_and_a_slow_one_holds_nothing_up() {
    let (station, mut rig) = (Station::trained(), Rig::new(STRANGER, 1));
    station.ok(&["rename", "p001", "$(exit); 'x'"]);
    let (seen, hold) = (station.beside("seen"), station.write("hold", ""));
    station.configure(&format!(
        "[station]\non_identified = ['sh', '-c', 'printenv FORCEPRINT_SUBJECT > {seen}']\n\
         on_unknown = ['sh', '-c', 'while [ -e {hold} ]; do sleep 0.1; done']\n"
    ));
    let mut running = station.start(&rig, &["station"]);
    assert_eq!(running.answer(&mut rig, "verdict")["outcome"], "unknown");
    assert_eq!(running.answer(rig.seat(0), "verdict")["outcome"], "identified");
    assert!((0..3000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        fs::read_to_string(&seen).is_ok_and(|text| text == "$(exit); 'x'\n")
    }));
    fs::remove_file(hold).unwrap();
    running.signal(Signal::TERM).exits(0);
}

#[test]
fn five_unknown_pushes_pause_identification_across_restarts() {
    let (station, mut rig) = (Station::trained(), Rig::new(STRANGER, 1));
    let mut running = station.start(&rig, &["station"]);
    (0..5).for_each(|_| assert_eq!(running.answer(&mut rig, "verdict")["outcome"], "unknown"));
    running.await_event(&mut rig, "refused");
    running.signal(Signal::KILL).says("wait 60 s");

    station.live(rig.seat(0), &["identify"]).exits(4).says("paused");
    let mut running = station.start(&rig, &["station"]);
    running.answer(&mut rig, "refused");
    station.ok(&["unlock", "--all"]);
    assert_eq!(running.answer(&mut rig, "verdict")["subject"], "p001");
    assert_eq!(running.signal(Signal::TERM).all("verdict").len(), 1);
}

#[test]
fn the_cap_removes_only_the_stations_own_journals_oldest_first() {
    let (station, mut rig) = (Station::trained(), Rig::new(0, 1));
    station.configure("[station]\njournal_megabytes = 1\n[lockout]\nfailures = 1000\n");
    let technicians = station.live(&mut rig, &["verify", "p001"]).journal();
    let mut running = station.start(&rig, &["station"]);
    (0..90).for_each(|_| _ = running.answer(&mut rig, "verdict"));
    let sessions = running.signal(Signal::TERM).all("session");
    let sizes: Vec<_> =
        sessions.iter().map(|s| fs::metadata(s["path"].as_str().unwrap()).map_or(0, |file| file.len())).collect();
    assert!(
        sizes[0] == 0 && sizes.is_sorted_by_key(|&size| size > 0) && sizes.iter().sum::<u64>() <= 1 << 20,
        "{sizes:?}"
    );
    assert!(fs::exists(technicians).unwrap());
}

#[test]
#[ignore = "needs root, to act as two other users"]
fn a_technician_borrows_the_rig_and_the_station_takes_it_back() {
    let (service, technician, outsider, group) = (61001, 61002, 61003, 61000);
    let (station, mut rig) = (Station::new(), Rig::new(6, 1));
    fs::create_dir(station.home()).unwrap();
    chown(station.home(), Some(service), Some(group)).unwrap();
    fs::set_permissions(station.home(), fs::Permissions::from_mode(0o2770)).unwrap();
    station.ok(&["import", &station.trials_file(0..6, 0)]);
    let port = rig.path();
    let start =
        |user, args: &[&str]| Running::start(station.as_user(user, group, args).args(["--json", "--port", &port]));
    let mut running = start(service, &["station"]);
    running.await_event(&mut rig, "cue");

    let mut dropped = start(technician, &["enroll", "p007"]);
    (0..4).for_each(|_| _ = dropped.answer(&mut rig, "trial"));
    dropped.signal(Signal::KILL);
    assert_eq!(running.await_event(&mut rig, "link")["cause"], "a technician is using it");
    assert_eq!(running.await_event(&mut rig, "link")["state"], "up");
    start(technician, &["enroll", "p007"]).attend(&mut rig).exits(0);
    while running.await_event(&mut rig, "link")["state"] != "up" {}
    assert_eq!(running.answer(&mut rig, "verdict")["subject"], "p007");
    running.signal(Signal::TERM).exits(0);

    Finished::from(station.as_user(outsider, outsider, &["list"]).output().unwrap())
        .exits(2)
        .says("usermod -aG forceprint");
}

#[test]
fn under_nohup_it_outlives_a_hang_up() {
    let (station, mut rig) = (Station::trained(), Rig::new(0, 1));
    let mut running =
        Running::start(&mut station.through(&["nohup", PROGRAM], &["station", "--json", "--port", &rig.path()]));
    running.await_event(&mut rig, "link");
    running.send(Signal::HUP);
    (0..2).for_each(|_| assert_eq!(running.answer(&mut rig, "verdict")["subject"], "p001"));
    running.signal(Signal::TERM).exits(0);
}
