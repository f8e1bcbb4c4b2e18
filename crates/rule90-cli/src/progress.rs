//! A progress bar on standard error, on a terminal only, once work has taken a moment.

use std::cell::OnceCell;
use std::io::IsTerminal;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rule90::Progress;

const PATIENCE: Duration = Duration::from_millis(300);

/// Runs `work`, and shows the library's progress. The bar is cleared when it ends.
pub fn shown<R>(work: impl FnOnce() -> R) -> R {
    if !std::io::stderr().is_terminal() {
        return work();
    }
    let (start, bar) = (Instant::now(), OnceCell::new());
    let observer = move |Progress { done, total, .. }| {
        if start.elapsed() >= PATIENCE {
            let bar = bar.get_or_init(|| {
                let style =
                    ProgressStyle::with_template("{spinner} {wide_bar} {percent:>3}% {elapsed}");
                ProgressBar::new(1)
                    .with_style(style.expect("the template is valid"))
                    .with_finish(ProgressFinish::AndClear)
            });
            bar.set_length(total.max(1) as u64);
            bar.set_position(if done < total { done as u64 } else { 0 });
            bar.tick();
        }
        ControlFlow::Continue(())
    };
    rule90::watch(observer, work)
}
