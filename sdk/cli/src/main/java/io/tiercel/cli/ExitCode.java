package io.tiercel.cli;

/** The process's exit codes. */
final class ExitCode {
    static final int OK = 0;
    /** The command completed, and reported a problem or a missing item. */
    static final int FINDINGS = 1;

    static final int USAGE = 2;
    /** Redis is unreachable or rejected a command, so the command did not complete. */
    static final int FAILED = 3;

    private ExitCode() {}
}
