package io.tiercel.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;

/** Redis keys and their bytes as a release stored them, with the entries' expiry moved to the year 2100. */
public final class Fixtures {
    private Fixtures() {}

    public static Map<String, byte[]> format1() throws IOException {
        Map<String, byte[]> entries = new LinkedHashMap<>();
        try (InputStream input = Fixtures.class.getResourceAsStream("entries-format-1.txt")) {
            new String(input.readAllBytes(), UTF_8)
                    .lines()
                    .map(line -> line.split(" ", 2))
                    .forEach(line -> entries.put(line[0], Base64.getDecoder().decode(line[1])));
        }
        return entries;
    }
}
