package io.tiercel.internal.value;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.StreamWriteConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.cfg.EnumFeature;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.introspect.Annotated;
import tools.jackson.databind.introspect.AnnotatedClass;
import tools.jackson.databind.introspect.JacksonAnnotationIntrospector;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.jsontype.NamedType;

/** The mapper of caches that configure none. It aims at lossless round trips, not at the JSON of a public API. */
final class DefaultMapper {
    static final ObjectMapper INSTANCE = createMapper();

    private DefaultMapper() {}

    private static ObjectMapper createMapper() {
        JsonFactory jsonFactory = JsonFactory.builder()
                .streamWriteConstraints(StreamWriteConstraints.builder()
                        .maxNestingDepth(JsonCodec.MAX_DEPTH)
                        .build())
                // A JSON escape can represent a lone surrogate; UTF-8 cannot.
                .disable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8)
                .build();
        return JsonMapper.builder(jsonFactory)
                .annotationIntrospector(new LosslessIntrospector())
                .changeDefaultVisibility(all -> all.with(Visibility.NONE).withFieldVisibility(Visibility.ANY))
                .enable(MapperFeature.ALLOW_FINAL_FIELDS_AS_MUTATORS, MapperFeature.PROPAGATE_TRANSIENT_MARKER)
                .enable(DateTimeFeature.WRITE_DATES_WITH_ZONE_ID)
                .disable(
                        DateTimeFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE,
                        DateTimeFeature.WRITE_DATES_WITH_CONTEXT_TIME_ZONE,
                        DateTimeFeature.NORMALIZE_DESERIALIZED_ZONE_ID)
                .disable(EnumFeature.READ_ENUMS_USING_TO_STRING, EnumFeature.WRITE_ENUMS_USING_TO_STRING)
                .addModule(new LosslessModule())
                .build();
    }

    private static final class LosslessIntrospector extends JacksonAnnotationIntrospector {
        private static final long serialVersionUID = 1L;

        /** Writes every field, because an omitted one would be restored to the value of its initializer. */
        @Override
        public JsonInclude.Value findPropertyInclusion(MapperConfig<?> config, Annotated annotated) {
            return JsonInclude.Value.empty();
        }

        /** Jackson would treat the bodies of enum constants as subtypes. */
        @Override
        public @Nullable List<NamedType> findSubtypes(MapperConfig<?> config, Annotated annotated) {
            return annotated instanceof AnnotatedClass type && type.getRawType().isEnum()
                    ? null
                    : super.findSubtypes(config, annotated);
        }

        /** A sealed type declares its subtypes, so it needs no annotation. */
        @Override
        public JsonTypeInfo.@Nullable Value findPolymorphicTypeInfo(MapperConfig<?> config, Annotated annotated) {
            JsonTypeInfo.Value declared = super.findPolymorphicTypeInfo(config, annotated);
            if (declared != null
                    || !(annotated instanceof AnnotatedClass)
                    || Classes.getPermittedSubclasses(annotated.getRawType()).isEmpty()
                    || findDeserializer(config, annotated) != null) {
                return declared;
            }
            return JsonTypeInfo.Value.construct(
                    JsonTypeInfo.Id.SIMPLE_NAME, JsonTypeInfo.As.WRAPPER_OBJECT, null, null, false, null, null);
        }
    }
}
