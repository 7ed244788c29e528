package io.tiercel.internal.key;

import java.util.Arrays;
import java.util.HexFormat;

/** Percent-encoding over UTF-8. A lone surrogate is encoded as the three bytes of its code point. */
final class Escaping {
    private static final HexFormat HEX = HexFormat.of().withUpperCase();
    private static final boolean[] UNRESERVED_ASCII = new boolean[128];

    /**
     * The first and last code point of each non-ASCII range that is escaped: controls, spaces, invisible and format
     * characters, surrogates and private use. {@link Character} is not used, because its tables change with the JDK and
     * all nodes must compute the same id.
     */
    private static final int[] ESCAPED_RANGES = {
        0x80, 0xA0, 0xAD, 0xAD, 0x34F, 0x34F, 0x600, 0x605, 0x61C, 0x61C, 0x6DD, 0x6DD, 0x70F, 0x70F, 0x890, 0x891,
        0x8E2, 0x8E2, 0x115F, 0x1160, 0x1680, 0x1680, 0x17B4, 0x17B5, 0x180B, 0x180F, 0x2000, 0x200F, 0x2028, 0x202F,
        0x205F, 0x206F, 0x3000, 0x3000, 0x3164, 0x3164, 0xD800, 0xF8FF, 0xFDD0, 0xFDEF, 0xFE00, 0xFE0F, 0xFEFF, 0xFEFF,
        0xFFA0, 0xFFA0, 0xFFF0, 0xFFFF, 0x110BD, 0x110BD, 0x110CD, 0x110CD, 0x13430, 0x1343F, 0x1BCA0, 0x1BCA3, 0x1D173,
        0x1D17A, 0xE0000, 0x10FFFF
    };

    static {
        for (char c = 0; c < UNRESERVED_ASCII.length; c++) {
            UNRESERVED_ASCII[c] = Character.isLetterOrDigit(c) || "-_.@".indexOf(c) >= 0;
        }
    }

    private Escaping() {}

    /** Returns {@code text} itself if nothing in it needs escaping. */
    static String escape(String text) {
        int index = 0;
        while (index < text.length() && isUnreserved(text.charAt(index))) {
            index++;
        }
        if (index == text.length()) {
            return text;
        }
        StringBuilder output = new StringBuilder(text.length() + 16).append(text, 0, index);
        while (index < text.length()) {
            int codePoint = text.codePointAt(index);
            index += Character.charCount(codePoint);
            if (isUnreserved(codePoint)) {
                output.appendCodePoint(codePoint);
            } else {
                appendEscaped(output, codePoint);
            }
        }
        return output.toString();
    }

    /** Reverses {@link #escape}. For any other input, this throws or returns an unspecified string. */
    static String unescape(String escaped) {
        if (escaped.indexOf('%') < 0) {
            return escaped;
        }
        StringBuilder output = new StringBuilder(escaped.length());
        int index = 0;
        while (index < escaped.length()) {
            if (escaped.charAt(index) != '%') {
                output.append(escaped.charAt(index++));
                continue;
            }
            int leadByte = HexFormat.fromHexDigits(escaped, index + 1, index + 3);
            int continuationBytes = leadByte < 0x80 ? 0 : leadByte < 0xE0 ? 1 : leadByte < 0xF0 ? 2 : 3;
            int codePoint = continuationBytes == 0 ? leadByte : leadByte & (0x3F >> continuationBytes);
            index += 3;
            for (int i = 0; i < continuationBytes; i++, index += 3) {
                codePoint = (codePoint << 6) | (HexFormat.fromHexDigits(escaped, index + 1, index + 3) & 0x3F);
            }
            output.appendCodePoint(codePoint);
        }
        return output.toString();
    }

    private static boolean isUnreserved(int codePoint) {
        if (codePoint < UNRESERVED_ASCII.length) {
            return UNRESERVED_ASCII[codePoint];
        }
        // A code point between two ranges has an even insertion point.
        int searchResult = Arrays.binarySearch(ESCAPED_RANGES, codePoint);
        return searchResult < 0 && ~searchResult % 2 == 0;
    }

    private static void appendEscaped(StringBuilder output, int codePoint) {
        int continuationBytes = codePoint < 0x80 ? 0 : codePoint < 0x800 ? 1 : codePoint < 0x10000 ? 2 : 3;
        int leadByte = continuationBytes == 0
                ? codePoint
                : (0xFF80 >> continuationBytes) | (codePoint >> (6 * continuationBytes));
        HEX.toHexDigits(output.append('%'), (byte) leadByte);
        for (int shift = 6 * (continuationBytes - 1); shift >= 0; shift -= 6) {
            HEX.toHexDigits(output.append('%'), (byte) (0x80 | ((codePoint >> shift) & 0x3F)));
        }
    }
}
