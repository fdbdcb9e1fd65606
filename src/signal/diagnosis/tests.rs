use std::f64::consts::{PI, TAU};

use super::*;

/// A sound rig at 180 Hz, pushed once after four seconds.
fn sound(i: u32) -> Sample {
    let time = f64::from(i) / 180.0;
    let hump = |delay: f64| (PI * ((time - 4.0 - delay) / 0.6).clamp(0.0, 1.0)).sin().powi(2);
    Sample {
        time,
        force: 5.0 + 30.0 * hump(0.0) + 0.05 * hiss(i),
        displacement: 10.0 * hump(0.02) + 0.02 * hiss(i + 7),
    }
}

fn hiss(i: u32) -> f64 {
    (f64::from(i * i).sin() * 43_758.545).fract()
}

fn findings(stats: LineStats, rig: impl Fn(u32) -> Sample) -> Vec<Finding> {
    let mut checkup = Checkup::new(Channels::Both, Mains::Hz50);
    (0..2200).for_each(|i| checkup.add(rig(i)));
    assert_eq!(checkup.step(), Step::Done);
    checkup.findings(&LineStats { samples: 1000, ..stats })
}

fn faults(rig: impl Fn(u32) -> Sample) -> Vec<Fault> {
    findings(LineStats::default(), rig).iter().filter_map(|finding| finding.fault).collect()
}

fn with_force(force: impl Fn(u32, Sample) -> f64) -> Vec<Fault> {
    faults(|i| Sample { force: force(i, sound(i)), ..sound(i) })
}

#[test]
fn a_sound_rig_is_measured_and_has_no_fault() {
    let findings = findings(LineStats::default(), sound);
    let value = |title| findings.iter().find(|finding| finding.title() == title).unwrap().value.unwrap();
    assert!(findings.iter().all(|finding| finding.fault.is_none()), "{findings:#?}");
    assert!((value("rate") - 180.0).abs() < 0.01);
    assert!((value("force range") - 30.0).abs() < 0.2);
    assert!((value("force noise") - 0.05 / 3f64.sqrt()).abs() < 0.005);
    assert!((value("order") - 0.02).abs() < 0.002);
}

#[test]
fn a_touch_while_listening_and_a_spike_do_no_harm() {
    assert_eq!(with_force(|i, s| s.force + if (100..200).contains(&i) || i == 600 { 20.0 } else { 0.0 }), []);
}

#[test]
fn each_fault_of_a_channel_is_named_alone() {
    let hum = |hz: f64, s: Sample| (TAU * hz * s.time).sin();
    assert_eq!(with_force(|_, _| 5.0), [Fault::Dead]);
    assert_eq!(with_force(|i, _| hiss(i)), [Fault::Dead]);
    assert_eq!(with_force(|_, s| s.force.min(28.0)), [Fault::Clipped]);
    assert_eq!(with_force(|_, s| -s.force), [Fault::Inverted { channel: Channel::Force }]);
    assert_eq!(with_force(|i, s| s.force + 2.0 * hiss(i + 3)), [Fault::Noise]);
    assert_eq!(with_force(|_, s| s.force + 0.5 * hum(50.0, s)), []);
    assert_eq!(with_force(|_, s| s.force + 3.0 * hum(50.2, s)), [Fault::Hum]);
    assert_eq!(with_force(|_, s| s.force + 0.5 * hum(60.0, s)), [Fault::WrongMains { hz: 60 }]);
    assert_eq!(with_force(|i, _| sound(i / 18 * 18).force), [Fault::SlowConverter]);
    assert_eq!(with_force(|i, _| sound(i * 4 / 9 * 9 / 4).force), [Fault::SlowConverter]);
}

#[test]
fn clipping_a_push_that_fades_does_not_make_the_channels_look_swapped() {
    let fading = |time: f64| ((time - 4.0) / 0.1).min((4.8 - time) / 0.7).max(0.0);
    let rig = |i| {
        let time = sound(i).time;
        let force = (30.0 * fading(time) + 0.05 * hiss(i)).min(9.0);
        Sample { time, force, displacement: 10.0 * fading(time - 0.02) + 0.02 * hiss(i + 7) }
    };
    assert_eq!(faults(rig), [Fault::Clipped]);
}

#[test]
fn each_fault_of_the_rig_is_named_alone() {
    assert_eq!(faults(|i| sound(3 * i)), [Fault::LowRate]);
    assert_eq!(faults(|i| Sample { time: sound(i).time, ..sound(i % 500) }), [Fault::NoPush]);
    let swapped = |i| Sample { force: sound(i).displacement, displacement: sound(i).force, ..sound(i) };
    assert_eq!(faults(swapped), [Fault::Swapped]);

    let clean = LineStats::default();
    for (stats, fault) in [
        (LineStats { lost: 9, ..clean }, Fault::Loss),
        (LineStats { restarts: 1, ..clean }, Fault::Restarts),
        (LineStats { jitter_seconds: Some(0.003), ..clean }, Fault::Jitter),
    ] {
        assert!(findings(stats, sound).iter().filter_map(|finding| finding.fault).eq([fault]));
    }
}

#[test]
fn a_board_that_keeps_restarting_still_gets_its_finding() {
    let findings = findings(LineStats { restarts: 3, ..LineStats::default() }, |i| sound(i % 200));
    assert!(findings.iter().map(|finding| finding.fault).eq([Some(Fault::Restarts)]));
}
