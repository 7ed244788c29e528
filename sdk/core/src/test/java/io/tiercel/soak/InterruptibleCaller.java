package io.tiercel.soak;

import java.util.concurrent.locks.ReentrantLock;

/** One calling thread that another may interrupt at any time. It knows which of its calls were interrupted. */
final class InterruptibleCaller {
    private final ReentrantLock lock = new ReentrantLock();
    private Thread callingThread;
    private boolean interrupted;

    /** Returns the exception of a call that failed without an interrupt; otherwise null. */
    RuntimeException runCall(Runnable call) {
        setCallingThread(Thread.currentThread());
        RuntimeException failure = null;
        try {
            call.run();
        } catch (RuntimeException e) {
            failure = e;
        }
        boolean wasInterrupted = setCallingThread(null);
        Thread.interrupted();
        return wasInterrupted ? null : failure;
    }

    /** Returns whether there was an interrupt since the previous call of this method. */
    private boolean setCallingThread(Thread thread) {
        lock.lock();
        try {
            boolean previous = interrupted;
            callingThread = thread;
            interrupted = false;
            return previous;
        } finally {
            lock.unlock();
        }
    }

    /** Returns false if no call is in progress. */
    boolean interruptCall() {
        lock.lock();
        try {
            if (callingThread != null) {
                interrupted = true;
                callingThread.interrupt();
            }
            return callingThread != null;
        } finally {
            lock.unlock();
        }
    }
}
