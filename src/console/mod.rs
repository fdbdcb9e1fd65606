//! The console: keys in, a view drawn. Every rule lives below it, in `runtime` and `engine`.
//!
//! One thread takes [`Message`]s from the keyboard, the rig's driver and background work, passes them to a stack of
//! screens, and draws a frame whenever the terminal is ready for one.

mod actor;
mod app;
mod chrome;
mod desk;
mod errand;
mod feed;
mod look;
mod player;
mod screens;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod widgets;
mod work;

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use anyhow::{Result, anyhow};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use self::actor::Actor;
use self::app::App;
use self::desk::{Desk, Link};
use self::feed::{Feed, Message};
use self::player::Player;
use self::screens::{Home, Screen, Stay};
use self::terminal::Terminal;
use crate::engine::Attendance;
use crate::rig::simulator::PtyRig;
use crate::runtime::replay::Replay;
use crate::runtime::{Ending, Hangup, Job, Lab, Live, on_stop_signal};

/// The longest time between frames.
const FRAME: Duration = Duration::from_millis(50);

const REDRAW: KeyEvent = KeyEvent::new(KeyCode::Char('l'), KeyModifiers::CONTROL);
/// How long what follows the console may go on after a signal.
const GRACE: Duration = Duration::from_secs(2);

/// What the console leaves behind.
pub struct Parting {
    /// How its last job ended, if one did.
    pub ending: Option<Ending>,
    /// It was left during training.
    pub is_untrained: bool,
    /// Why the last training failed, if it did.
    pub training_error: Option<String>,
    /// False after a hang-up, or if the terminal has stopped reading: a write to it might then never return.
    pub can_print: bool,
}

/// The console, from its home screen.
pub fn open(lab: &Lab, port: Option<PathBuf>) -> Result<Parting> {
    Console::new(lab)?.live(port, |_| Box::new(Home::default()))
}

/// The console on a simulated rig, with a person of the population `seed` at it. `populate` fills the station.
pub fn demo(
    lab: &Lab,
    rig: &PtyRig,
    seed: u64,
    populate: impl FnOnce(&Lab) -> Result<()> + Send + 'static,
) -> Result<Parting> {
    let mut console = Console::new(lab)?;
    console.desk.actor = Some(Actor::new(rig.handle(), seed));
    console.desk.train_after(populate);
    console.live(Some(rig.path().into()), |_| Box::new(Home::default()))
}

/// The screen of one job, which closes soon after the job ends.
pub fn attend(lab: &Lab, port: Option<PathBuf>, job: Job) -> Result<Parting> {
    let mut console = Console::new(lab)?;
    console.needs_rig = true;
    console.live(port, |desk| screens::of_job(job, Stay::Briefly, desk))
}

/// Plays a journal at `speed` times real time. Returns whether it was watched to its end.
pub fn replay(lab: &Lab, replay: &mut Replay, speed: f64) -> Result<(bool, Parting)> {
    let console = Console::new(lab)?;
    let player = Player::new(speed);
    let screen = screens::Playback::new(replay.header(), player.clone());
    let feed = Feed::new(console.desk.inbox.clone(), console.desk.gauges.clone());
    std::thread::scope(|scope| {
        let playing = scope.spawn(|| player.play(replay, feed));
        let parting = console.run(Box::new(screen), None);
        player.leave();
        Ok((playing.join().map_err(|_| anyhow!("the replay stopped unexpectedly"))??, parting))
    })
}

struct Console {
    terminal: Terminal,
    desk: Desk,
    inbox: Receiver<Message>,
    /// A port that cannot be opened at the start is an error, rather than something to wait for.
    needs_rig: bool,
}

impl Console {
    fn new(lab: &Lab) -> Result<Self> {
        let (post, inbox) = channel();
        let (signals, keys) = (post.clone(), post.clone());
        on_stop_signal(Hangup::Stops, move || {
            if signals.send(Message::Leave).is_err() {
                // A hang-up can bring a second signal, which must not cut the tidying up short.
                std::thread::spawn(|| {
                    std::thread::sleep(GRACE);
                    std::process::exit(2)
                });
            }
        })?;
        let terminal = Terminal::open(move |key| drop(keys.send(key.map_or(Message::Leave, Message::Key))))?;
        let desk = Desk::new(lab.clone(), terminal.look, post);
        Ok(Self { terminal, desk, inbox, needs_rig: false })
    }

    fn live(mut self, port: Option<PathBuf>, first: impl FnOnce(&mut Desk) -> Box<dyn Screen>) -> Result<Parting> {
        let feed = Feed::new(self.desk.inbox.clone(), self.desk.gauges.clone());
        let live = Live::start(&self.desk.lab, port, Attendance::Technician, None, |_| feed)?;
        self.desk.remote = Some(live.remote().clone());
        let first = first(&mut self.desk);
        Ok(self.run(first, Some(live)))
    }

    fn run(self, first: Box<dyn Screen>, live: Option<Live>) -> Parting {
        let Self { mut terminal, desk, inbox, mut needs_rig } = self;
        let mut app = App::new(desk, first);
        while app.is_open() {
            if terminal.is_current() {
                app.seen();
            }
            // More frames would keep a slow terminal from ever being current.
            let drawn = if app.awaits_sight() { Ok(false) } else { terminal.draw(|frame| app.draw(frame)) };
            let Ok(is_drawn) = drawn else { break };
            let wait = if is_drawn { FRAME } else { FRAME / 10 };
            for message in inbox.recv_timeout(wait).into_iter().chain(inbox.try_iter()) {
                if matches!(message, Message::Key(key) if key == REDRAW) {
                    terminal.forget_frame();
                }
                app.receive(message);
                needs_rig &= app.desk.link != Link::Up;
            }
            if let (Link::Down(cause), true) = (&app.desk.link, needs_rig) {
                app.ending = Some(Ending::Failed(anyhow!(cause.clone())));
                break;
            }
            app.tick();
        }
        // The port is freed and the last trial saved before anything waits for the terminal.
        drop(live);
        let last = inbox.try_iter().find_map(|message| match message {
            Message::Ended(ending) if !matches!(ending, Ending::Stopped) => Some(ending),
            _ => None,
        });
        let fit = &app.desk.fit.work;
        let is_untrained = fit.is_running() || matches!(last, Some(Ending::Enrolled));
        let training_error = fit.error().map(String::from);
        Parting { ending: last.or(app.ending), is_untrained, training_error, can_print: terminal.close() }
    }
}
