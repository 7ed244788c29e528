package io.tiercel.internal.value;

import com.fasterxml.jackson.annotation.JsonFormat;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.Date;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.KeyDeserializer;
import tools.jackson.databind.SerializationConfig;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.deser.Deserializers;
import tools.jackson.databind.deser.std.StdConvertingDeserializer;
import tools.jackson.databind.deser.std.StdScalarDeserializer;
import tools.jackson.databind.jsontype.TypeDeserializer;
import tools.jackson.databind.jsontype.TypeSerializer;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.ser.Serializers;
import tools.jackson.databind.ser.std.StdConvertingSerializer;
import tools.jackson.databind.ser.std.StdScalarSerializer;
import tools.jackson.databind.type.ReferenceType;
import tools.jackson.databind.type.TypeFactory;
import tools.jackson.databind.util.Converter;

/** Replaces Jackson's lossy representations of JDK types, and instantiates classes that have no usable constructor. */
@SuppressWarnings("JavaUtilDate") // Users' values contain dates.
final class LosslessModule extends SimpleModule implements Serializers, Deserializers {
    private static final long serialVersionUID = 1L;
    private static final String HEX_KEY_PREFIX = "\0";
    private static final int HEX_DIGITS_PER_CHAR = 4;

    LosslessModule() {
        super("tiercel");
        addAbstractTypeMapping(Set.class, LinkedHashSet.class);
        addKeySerializer(String.class, new StringKeySerializer());
        addKeyDeserializer(String.class, new StringKeyDeserializer());
    }

    @Override
    public void setupModule(SetupContext context) {
        super.setupModule(context);
        context.addSerializers(this).addDeserializers(this).addValueInstantiators(new BlankInstantiators());
    }

    @Override
    public @Nullable ValueSerializer<?> findSerializer(
            SerializationConfig config, JavaType type, BeanDescription.Supplier description, JsonFormat.Value format) {
        return isJdkDate(type.getRawClass()) ? new DateSerializer() : null;
    }

    @Override
    public @Nullable ValueDeserializer<?> findBeanDeserializer(
            JavaType type, DeserializationConfig config, BeanDescription.Supplier description) {
        return isJdkDate(type.getRawClass()) ? new DateDeserializer() : null;
    }

    @Override
    public @Nullable ValueSerializer<?> findReferenceSerializer(
            SerializationConfig config,
            ReferenceType type,
            BeanDescription.Supplier description,
            JsonFormat.Value format,
            TypeSerializer contentTypes,
            ValueSerializer<Object> content) {
        return type.hasRawClass(Optional.class) ? new StdConvertingSerializer(new OptionalAsList(type)) : null;
    }

    @Override
    public @Nullable ValueDeserializer<?> findReferenceDeserializer(
            ReferenceType type,
            DeserializationConfig config,
            BeanDescription.Supplier description,
            TypeDeserializer contentTypes,
            ValueDeserializer<?> content) {
        return type.hasRawClass(Optional.class) ? new StdConvertingDeserializer<>(new OptionalAsList(type)) : null;
    }

    @Override
    public boolean hasDeserializerFor(DeserializationConfig config, Class<?> type) {
        return isJdkDate(type);
    }

    private static boolean isJdkDate(Class<?> type) {
        return Date.class.isAssignableFrom(type) && Classes.isJdk(type);
    }

    /** Writes an Optional as a list of at most one element, so that an empty one differs from null. */
    private record OptionalAsList(JavaType optionalType) implements Converter<Object, Object> {
        @Override
        public Object convert(SerializationContext context, Object value) {
            return ((Optional<?>) value).map(List::of).orElse(List.of());
        }

        @Override
        public Object convert(DeserializationContext context, Object value) {
            List<?> content = (List<?>) value;
            return content.isEmpty() ? Optional.empty() : Optional.of(content.getFirst());
        }

        @Override
        public JavaType getInputType(TypeFactory typeFactory) {
            return typeFactory.constructCollectionType(List.class, optionalType.getContentType());
        }

        @Override
        public JavaType getOutputType(TypeFactory typeFactory) {
            return getInputType(typeFactory);
        }
    }

    /**
     * Writes a {@link Date} as epoch milliseconds, and its JDBC subclasses as a string that names the class: drivers
     * assign them to fields declared as {@code Date}, and a timestamp has nanoseconds.
     */
    private static final class DateSerializer extends StdScalarSerializer<Date> {
        DateSerializer() {
            super(Date.class);
        }

        @Override
        public void serialize(Date date, JsonGenerator json, SerializationContext context) {
            switch (date.getClass().getName()) {
                case "java.sql.Timestamp" -> json.writeString("timestamp " + date.toInstant());
                case "java.sql.Date" -> json.writeString("date " + date.getTime());
                case "java.sql.Time" -> json.writeString("time " + date.getTime());
                default -> json.writeNumber(date.getTime());
            }
        }
    }

    private static final class DateDeserializer extends StdScalarDeserializer<Date> {
        DateDeserializer() {
            super(Date.class);
        }

        @Override
        public Date deserialize(JsonParser json, DeserializationContext context) {
            if (json.hasToken(JsonToken.VALUE_NUMBER_INT)) {
                return new Date(json.getLongValue());
            }
            String text = json.getString();
            int payloadStart = text.indexOf(' ') + 1;
            String payload = text.substring(payloadStart);
            return switch (text.substring(0, payloadStart)) {
                case "timestamp " -> Timestamp.from(Instant.parse(payload));
                case "date " -> new java.sql.Date(Long.parseLong(payload));
                case "time " -> new Time(Long.parseLong(payload));
                default ->
                    context.reportInputMismatch(
                            this, "expected epoch milliseconds, or a timestamp, date or time prefix");
            };
        }
    }

    /** Jackson's parsers reject a lone surrogate in a map key, so such a key is written as a prefix and hex digits. */
    private static final class StringKeySerializer extends ValueSerializer<String> {
        @Override
        public void serialize(String key, JsonGenerator json, SerializationContext context) {
            if (!key.startsWith(HEX_KEY_PREFIX) && !hasLoneSurrogate(key)) {
                json.writeName(key);
                return;
            }
            json.writeName(key.chars()
                    .mapToObj(codeUnit -> HexFormat.of().toHexDigits((char) codeUnit))
                    .collect(Collectors.joining("", HEX_KEY_PREFIX, "")));
        }

        private static boolean hasLoneSurrogate(String key) {
            for (int index = 0; index < key.length(); ) {
                int codePoint = key.codePointAt(index);
                if (codePoint >= Character.MIN_SURROGATE && codePoint <= Character.MAX_SURROGATE) {
                    return true;
                }
                index += Character.charCount(codePoint);
            }
            return false;
        }
    }

    private static final class StringKeyDeserializer extends KeyDeserializer {
        @Override
        public Object deserializeKey(String name, DeserializationContext context) {
            if (!name.startsWith(HEX_KEY_PREFIX)) {
                return name;
            }
            StringBuilder key = new StringBuilder();
            for (int index = HEX_KEY_PREFIX.length(); index < name.length(); index += HEX_DIGITS_PER_CHAR) {
                key.append((char) HexFormat.fromHexDigits(name, index, index + HEX_DIGITS_PER_CHAR));
            }
            return key.toString();
        }
    }
}
