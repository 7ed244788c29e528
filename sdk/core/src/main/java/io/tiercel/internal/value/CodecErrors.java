package io.tiercel.internal.value;

import java.util.Map;
import java.util.stream.Collectors;
import tools.jackson.core.JacksonException;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.databind.exc.InvalidDefinitionException;

/** Builds the message for a codec's exception. Text that may quote the value appears only in the cause. */
final class CodecErrors {
    private static final int MAX_PATH_SEGMENTS = 8;

    private CodecErrors() {}

    static String describeFailure(String stage, Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof StackOverflowError || isNestingError(cause)) {
                return "it has a cycle, or is nested deeper than " + JsonCodec.MAX_DEPTH + " levels. Flatten it, or"
                        + " mark the reference to the parent with @JsonBackReference";
            }
            if (cause instanceof StreamConstraintsException limit) {
                return limit.getOriginalMessage() + ". Cache a smaller value";
            }
        }
        String location = failure instanceof JacksonException jackson ? " at " + formatPath(jackson) : "";
        String reason = failure instanceof InvalidDefinitionException definition
                ? ": " + definition.getOriginalMessage()
                : " with " + failure.getClass().getSimpleName() + " (see the cause)";
        return stage + " failed" + location + reason + ". Change the value or its type, or set a codec(...)";
    }

    private static boolean isNestingError(Throwable cause) {
        if (!(cause instanceof StreamConstraintsException || cause instanceof InvalidDefinitionException)) {
            return false;
        }
        String message = String.valueOf(((JacksonException) cause).getOriginalMessage());
        return message.contains("nesting depth") || message.contains("self-reference");
    }

    private static String formatPath(JacksonException failure) {
        return failure.getPath().stream()
                .limit(MAX_PATH_SEGMENTS)
                .map(CodecErrors::formatSegment)
                .collect(Collectors.joining("", "value", ""));
    }

    /** A map key is user data, so it is masked. */
    private static String formatSegment(JacksonException.Reference segment) {
        if (segment.getPropertyName() == null) {
            return "[" + segment.getIndex() + "]";
        }
        return segment.from() instanceof Map ? "[*]" : "." + segment.getPropertyName();
    }
}
