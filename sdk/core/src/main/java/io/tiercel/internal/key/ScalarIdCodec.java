package io.tiercel.internal.key;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.MonthDay;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.util.Currency;
import java.util.Iterator;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.io.NumberOutput;

/** The codec of a key, or of a component of one, that occupies a single segment of an id. */
record ScalarIdCodec(Function<Object, String> formatter, Function<String, Object> parser) implements IdCodec {
    /** The segment of a null component. It cannot collide with a string, as a tilde is always escaped. */
    static final String NULL_SEGMENT = "~";

    /** Returns null if {@code type}, which must not be primitive, has no stable text form. */
    static @Nullable ScalarIdCodec of(Class<?> type) {
        if (type.isEnum()) {
            return ofEnum(type);
        }
        // Switches on the name, so that a cache loads only the classes and lambdas of its own key type.
        return switch (type.getName()) {
            case "java.lang.String" -> ofParser(text -> text);
            case "java.lang.Long" -> ofParser(Long::valueOf);
            case "java.lang.Integer" -> ofParser(Integer::valueOf);
            case "java.lang.Short" -> ofParser(Short::valueOf);
            case "java.lang.Byte" -> ofParser(Byte::valueOf);
            case "java.lang.Boolean" -> ofParser(Boolean::valueOf);
            case "java.lang.Character" -> ofParser(text -> text.charAt(0));
            // Not toString(): its digits differ for the smallest subnormal numbers, and ids must not change.
            case "java.lang.Double" ->
                new ScalarIdCodec(key -> NumberOutput.toString((Double) key, true), Double::valueOf);
            case "java.lang.Float" ->
                new ScalarIdCodec(key -> NumberOutput.toString((Float) key, true), Float::valueOf);
            case "java.math.BigInteger" -> ofParser(BigInteger::new);
            case "java.math.BigDecimal" -> ofParser(BigDecimal::new);
            case "java.util.UUID" -> ofParser(UUID::fromString);
            case "java.util.Currency" -> ofParser(Currency::getInstance);
            case "java.time.Instant" -> ofParser(Instant::parse);
            case "java.time.LocalDate" -> ofParser(LocalDate::parse);
            case "java.time.LocalTime" -> ofParser(LocalTime::parse);
            case "java.time.LocalDateTime" -> ofParser(LocalDateTime::parse);
            case "java.time.OffsetTime" -> ofParser(OffsetTime::parse);
            case "java.time.OffsetDateTime" -> ofParser(OffsetDateTime::parse);
            case "java.time.Year" -> ofParser(text -> Year.of(Integer.parseInt(text)));
            case "java.time.YearMonth" -> ofParser(ScalarIdCodec::parseYearMonth);
            case "java.time.MonthDay" -> ofParser(MonthDay::parse);
            case "java.time.Duration" -> ofParser(Duration::parse);
            case "java.time.Period" -> ofParser(Period::parse);
            default -> null;
        };
    }

    @Override
    public String formatKey(@Nullable Object key) {
        return key == null ? NULL_SEGMENT : Escaping.escape(formatter.apply(key));
    }

    @Override
    public @Nullable Object parseKey(String first, Iterator<String> remaining) {
        return first.equals(NULL_SEGMENT) ? null : parser.apply(Escaping.unescape(first));
    }

    private static ScalarIdCodec ofParser(Function<String, Object> parser) {
        return new ScalarIdCodec(Object::toString, parser);
    }

    @SuppressWarnings("unchecked") // Enum.valueOf checks the class at run time.
    private static ScalarIdCodec ofEnum(Class<?> type) {
        return new ScalarIdCodec(
                key -> ((Enum<?>) key).name(), name -> Enum.valueOf(type.asSubclass(Enum.class), name));
    }

    /** {@link YearMonth#parse} rejects the output of {@code toString} for a year after 9999. */
    private static YearMonth parseYearMonth(String text) {
        int dashIndex = text.lastIndexOf('-');
        return YearMonth.of(
                Integer.parseInt(text.substring(0, dashIndex)), Integer.parseInt(text.substring(dashIndex + 1)));
    }
}
