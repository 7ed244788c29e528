package io.tiercel.internal.value;

/** A value cannot be frozen or copied structurally, so a slower strategy is needed. Never reaches users. */
final class UnsupportedValueException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    UnsupportedValueException() {
        super(null, null, false, false);
    }
}
