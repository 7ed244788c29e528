package io.tiercel;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.CountDownLatch;

/** Blocks a loader or a writer at one point until the test resumes it, which forces an interleaving without sleeps. */
public final class PausePoint {
    private final CountDownLatch paused = new CountDownLatch(1);
    private final CountDownLatch resumed = new CountDownLatch(1);

    /** Blocks until {@link #resume()}. Called by the loader or the writer. */
    public void pause() throws InterruptedException {
        paused.countDown();
        if (!resumed.await(60, SECONDS)) {
            throw new AssertionError("resume() was not called within 60 s");
        }
    }

    public void awaitPaused() throws InterruptedException {
        if (!paused.await(30, SECONDS)) {
            throw new AssertionError("no thread called pause() within 30 s");
        }
    }

    public void resume() {
        resumed.countDown();
    }
}
