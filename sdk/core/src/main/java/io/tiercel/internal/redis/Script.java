package io.tiercel.internal.redis;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tiercel.internal.model.Bytes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HexFormat;
import java.util.stream.Stream;

/** A Lua script from the scripts directory, prefixed with the prelude that all scripts share. */
public final class Script {
    private static final String PRELUDE = readSource("prelude");

    final byte[] source;
    final byte[] sha;

    /** Joins the files of {@code names}, in order. */
    public Script(String... names) {
        source = Bytes.of(Stream.of(names).map(Script::readSource).collect(joining("", PRELUDE, "")));
        sha = Bytes.of(HexFormat.of().formatHex(Bytes.computeDigest("SHA-1", source)));
    }

    private static String readSource(String name) {
        try (var input = requireNonNull(Script.class.getResourceAsStream("scripts/" + name + ".lua"), name)) {
            return Bytes.toText(input.readAllBytes());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
