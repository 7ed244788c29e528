package io.tiercel.api;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.Parser;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;

/**
 * Stores Protocol Buffers messages in their binary form. The application supplies {@code protobuf-java}.
 *
 * <p>Messages are immutable, so callers share one instance. An entry written with other fields or enum values, in the
 * message or any that it contains, is a miss.
 *
 * @param <M> the type of the messages
 */
public final class ProtobufCodec<M extends Message> implements Codec<M> {
    private final Parser<M> parser;
    private final String format;

    private ProtobufCodec(Parser<M> parser, Descriptor descriptor) {
        SortedSet<String> fields = new TreeSet<>(Comparator.naturalOrder());
        describe(descriptor, new HashSet<>(), fields);
        this.parser = parser;
        this.format = "protobuf " + descriptor.getFullName() + " " + fields;
    }

    /** Returns the codec for a message's type, as in {@code ProtobufCodec.of(User.getDefaultInstance())}. */
    @SuppressWarnings("unchecked") // A message's parser returns that message's own class.
    public static <M extends Message> ProtobufCodec<M> of(M defaultInstance) {
        return new ProtobufCodec<>(
                (Parser<M>) defaultInstance.getParserForType(), defaultInstance.getDescriptorForType());
    }

    @Override
    public byte[] encode(M value) {
        return value.toByteArray();
    }

    @Override
    public M decode(byte[] bytes, int offset, int length) throws InvalidProtocolBufferException {
        return parser.parseFrom(bytes, offset, length);
    }

    @Override
    public String format() {
        return format;
    }

    private static void describe(Descriptor message, Set<Descriptor> seen, Set<String> lines) {
        if (!seen.add(message)) {
            return;
        }
        for (FieldDescriptor field : message.getFields()) {
            String type = field.getType().name();
            if (field.getJavaType() == FieldDescriptor.JavaType.MESSAGE) {
                type = field.getMessageType().getFullName();
                describe(field.getMessageType(), seen, lines);
            } else if (field.getJavaType() == FieldDescriptor.JavaType.ENUM) {
                type = field.getEnumType().getFullName();
                for (var constant : field.getEnumType().getValues()) {
                    lines.add(constant.getFullName() + "=" + constant.getNumber());
                }
            }
            String count = field.isRepeated() ? "repeated " : field.hasPresence() ? "optional " : "";
            lines.add(field.getFullName() + "=" + field.getNumber() + " " + count + type);
        }
    }
}
