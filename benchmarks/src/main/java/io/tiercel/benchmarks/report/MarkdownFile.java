package io.tiercel.benchmarks.report;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A page with marked blocks of figures. Whatever stands outside the blocks is kept. */
final class MarkdownFile {
    private final Path file;

    /** Creates the file if need be, so that a bad path shows before anything is measured. */
    MarkdownFile(Path file) throws IOException {
        this.file = file;
        Files.createDirectories(file.toAbsolutePath().resolve("..").normalize());
        Files.writeString(file, Files.exists(file) ? Files.readString(file) : "# Benchmarks\n");
    }

    /** Replaces the block, or adds it at the end under its title. */
    void put(String name, String title, String text) throws IOException {
        String open = "<!-- figures: " + name + " -->";
        String close = "<!-- end: " + name + " -->";
        String page = Files.readString(file);
        if (!page.contains(open)) {
            page += "\n## " + title + "\n\n" + open + close + "\n";
        }
        int from = page.indexOf(open) + open.length();
        int to = page.indexOf(close, from);
        if (to < 0) {
            throw new IOException(file + " has " + open + " with no " + close + " after it: add that line");
        }
        Files.writeString(file, page.substring(0, from) + "\n\n" + text + "\n" + page.substring(to));
    }

    @Override
    public String toString() {
        return file.toString();
    }
}
