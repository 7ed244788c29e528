package io.tiercel.internal.value;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.deser.AbstractDeserializer;
import tools.jackson.databind.deser.SettableBeanProperty;
import tools.jackson.databind.deser.bean.BeanDeserializerBase;
import tools.jackson.databind.deser.std.ContainerDeserializerBase;
import tools.jackson.databind.introspect.AnnotatedMember;
import tools.jackson.databind.jsontype.TypeDeserializer;

/** Analyzes how a mapper reads a type, by traversing its deserializers. Rejects types that it cannot instantiate. */
final class MappingAnalysis {
    private final ObjectMapper mapper;
    private final DeserializationContext context;
    private final StringBuilder shape = new StringBuilder();
    final Set<Class<?>> beanClasses = new HashSet<>();
    private final Set<JavaType> visited = new HashSet<>();

    /** The polymorphic subtypes of declared types, in an order that is the same in every JVM. */
    private final SequencedSet<JavaType> subtypes = new LinkedHashSet<>();

    MappingAnalysis(ObjectMapper mapper, JavaType root) {
        this.mapper = mapper;
        this.context = mapper._deserializationContext();
        if (context.getConfig().getDefaultTyper(root) != null) {
            throw new UnsupportedTypeException("the mapper has default typing, which lets an entry in Redis name any"
                    + " class to instantiate. Disable it, and declare subtypes with @JsonSubTypes or a sealed type");
        }
        try {
            visitType(root, null, context.findTypeDeserializer(root), null);
        } catch (JacksonException | IllegalArgumentException e) {
            String reason = e instanceof JacksonException jackson ? jackson.getOriginalMessage() : e.getMessage();
            throw new UnsupportedTypeException(
                    "Jackson cannot map it (" + reason + "). Change that part of the type, or set codec(...)", e);
        }
    }

    /** Describes the fields of the subtypes, then the JSON names of properties, enum constants and subtypes. */
    String describeShape() {
        return FieldShape.describeTypes(subtypes) + shape;
    }

    private void visitType(
            JavaType type,
            @Nullable ValueDeserializer<?> knownDeserializer,
            @Nullable TypeDeserializer typeDeserializer,
            @Nullable AnnotatedMember member) {
        Class<?> rawClass = type.getRawClass();
        ValueDeserializer<?> deserializer = knownDeserializer != null ? knownDeserializer : findDeserializer(type);
        if (typeDeserializer != null) {
            visitSubtypes(type, typeDeserializer, member);
        } else if (deserializer instanceof AbstractDeserializer) {
            throw rejectAbstractType(rawClass);
        }
        if (deserializer instanceof BeanDeserializerBase bean && !(typeDeserializer != null && type.isAbstract())) {
            visitBean(bean);
        } else if (deserializer instanceof ContainerDeserializerBase<?> container) {
            visitContent(type, container.getContentDeserializer(), member);
        } else if (type.isReferenceType()) {
            visitContent(type, null, member);
        } else if (rawClass.isEnum()) {
            visitEnum(type);
        }
    }

    private ValueDeserializer<?> findDeserializer(JavaType type) {
        try {
            return context.findContextualValueDeserializer(type, null);
        } catch (JacksonException | IllegalArgumentException e) {
            // If a closed package is the cause, this throws with a more precise message.
            requireOpen(type);
            throw e;
        }
    }

    private void visitContent(
            JavaType type, @Nullable ValueDeserializer<?> deserializer, @Nullable AnnotatedMember member) {
        if (type.getKeyType() != null && type.getKeyType().isEnumType()) {
            visitEnum(type.getKeyType());
        }
        JavaType content = type.getContentType();
        // A class such as "Tree extends ArrayList<Tree>" contains itself with no bean in between.
        if (content != null && (Classes.isJdk(type.getRawClass()) || type.isArrayType() || visited.add(type))) {
            TypeDeserializer typeDeserializer = content.getTypeHandler() instanceof TypeDeserializer propertyHandler
                    ? propertyHandler
                    : context.findTypeDeserializer(content);
            visitType(content, deserializer, typeDeserializer, member);
        }
    }

    private void visitBean(BeanDeserializerBase bean) {
        JavaType type = bean.getValueType();
        Class<?> rawClass = type.getRawClass();
        if (!visited.add(type)) {
            return;
        }
        requireOpen(type);
        requireInstantiable(rawClass, bean);
        SortedMap<String, SettableBeanProperty> properties = new TreeMap<>();
        bean.properties().forEachRemaining(property -> properties.put(property.getName(), property));
        bean.creatorProperties().forEachRemaining(property -> properties.putIfAbsent(property.getName(), property));
        if (!properties.isEmpty() || bean.getValueInstantiator().canCreateUsingDefault()) {
            beanClasses.add(rawClass);
        }
        shape.append(properties.keySet()).append(findSourceMembers(type));
        for (SettableBeanProperty property : properties.values()) {
            visitType(
                    property.getType(),
                    property.getValueDeserializer(),
                    property.getValueTypeDeserializer(),
                    property.getMember());
        }
    }

    /** Returns the name of the member that each property is serialized from. */
    private SortedMap<String, String> findSourceMembers(JavaType type) {
        SortedMap<String, String> sources = new TreeMap<>();
        mapper._serializationContext().findValueSerializer(type).properties().forEachRemaining(property -> {
            AnnotatedMember member = property.getMember();
            sources.put(property.getName(), member == null ? "" : member.getName());
        });
        return sources;
    }

    private void visitEnum(JavaType type) {
        if (!Classes.isJdk(type.getRawClass()) && visited.add(type)) {
            for (Object constant : type.getRawClass().getEnumConstants()) {
                shape.append(Arrays.toString(mapper.writeValueAsBytes(constant)));
            }
        }
    }

    private void visitSubtypes(JavaType base, TypeDeserializer typeDeserializer, @Nullable AnnotatedMember member) {
        var config = context.getConfig();
        SortedMap<String, Class<?>> subtypesByName = new TreeMap<>();
        for (var namedType : config.getSubtypeResolver().collectAndResolveSubtypesByClass(config, member, base)) {
            Class<?> subtype = namedType.getType();
            // An enum is sealed too, and permits the bodies of its constants.
            boolean instantiable = subtype.isEnum() || !(Classes.isAbstract(subtype) || subtype.isAnonymousClass());
            if (instantiable && base.isTypeOrSuperTypeOf(subtype)) {
                String name = namedType.hasName() ? namedType.getName() : subtype.getSimpleName();
                Class<?> duplicate = subtypesByName.put(name, subtype);
                if (duplicate != null) {
                    throw new UnsupportedTypeException(subtype.getName() + " and " + duplicate.getName()
                            + " are both stored as \"" + name + "\". Rename one with @JsonTypeName");
                }
            }
        }
        boolean customIds = typeDeserializer.getTypeIdResolver() != null
                && typeDeserializer.getTypeIdResolver().getMechanism() == JsonTypeInfo.Id.CUSTOM;
        if (subtypesByName.isEmpty() && !customIds && typeDeserializer.getDefaultImpl() == null) {
            throw rejectAbstractType(base.getRawClass());
        }
        shape.append(typeDeserializer.getTypeInclusion())
                .append(typeDeserializer.getPropertyName())
                .append(subtypesByName.keySet());
        for (Class<?> subclass : subtypesByName.values()) {
            JavaType subtype = FieldShape.specializeType(base, subclass, context.getTypeFactory());
            if (subtypes.add(subtype)) {
                visitType(subtype, null, null, null);
            }
        }
    }

    private static void requireInstantiable(Class<?> type, BeanDeserializerBase bean) {
        // javac omits the field of the enclosing instance when nothing uses it.
        boolean capturesState = Stream.of(type.getDeclaredFields())
                .anyMatch(field -> field.isSynthetic() && !Modifier.isStatic(field.getModifiers()));
        if (type.getEnclosingClass() != null
                && !Modifier.isStatic(type.getModifiers())
                && (type.isMemberClass() || capturesState)) {
            throw new UnsupportedTypeException(type.getName()
                    + " is an inner class, whose enclosing instance cannot be stored. Make it static, or a record");
        }
        if (!bean.getValueInstantiator().canInstantiate()) {
            throw new UnsupportedTypeException("the mapper has no way to construct " + type.getName()
                    + ". Add a constructor with no parameters or a @JsonCreator, or set codec(...)");
        }
    }

    private static void requireOpen(JavaType declared) {
        for (var field : Classes.getInstanceFields(declared.getRawClass())) {
            Class<?> owner = field.getDeclaringClass();
            for (Module module : List.of(MappingAnalysis.class.getModule(), ObjectMapper.class.getModule())) {
                if (!owner.getModule().isOpen(owner.getPackageName(), module)) {
                    throw new UnsupportedTypeException("the fields of " + owner.getName() + " are closed to " + module
                            + ". Add \"opens " + owner.getPackageName() + ";\" to " + owner.getModule());
                }
            }
        }
    }

    private static UnsupportedTypeException rejectAbstractType(Class<?> type) {
        return new UnsupportedTypeException(type.getName() + " is abstract and declares no subtypes to the mapper."
                + " Use a concrete class, @JsonTypeInfo and @JsonSubTypes, or a sealed type with the default mapper");
    }
}
