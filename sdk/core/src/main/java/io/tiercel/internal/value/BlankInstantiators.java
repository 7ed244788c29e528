package io.tiercel.internal.value;

import java.lang.reflect.Constructor;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.deser.ValueInstantiator;
import tools.jackson.databind.deser.ValueInstantiators;

/**
 * Lets Jackson instantiate a class that has no usable constructor, without running one. This is sound because every
 * field is then set to its value in an instance that a constructor initialized.
 */
final class BlankInstantiators extends ValueInstantiators.Base {
    @Override
    public ValueInstantiator modifyValueInstantiator(
            DeserializationConfig config, BeanDescription.Supplier description, ValueInstantiator instantiator) {
        Class<?> type = description.getBeanClass();
        boolean plainClass = !type.isRecord() && !Classes.isAbstract(type) && Classes.hasOnlyUserFields(type);
        if (instantiator.canInstantiate() || !plainClass) {
            return instantiator;
        }
        try {
            return new BlankInstantiator(type, Classes.createBlankConstructor(type));
        } catch (ReflectiveOperationException e) {
            throw new UnsupportedTypeException(
                    type.getName() + " has no usable constructor. Add one with no parameters, or run with"
                            + " --add-modules jdk.unsupported",
                    e);
        }
    }

    private static final class BlankInstantiator extends ValueInstantiator.Base {
        private final Constructor<?> constructor;

        BlankInstantiator(Class<?> type, Constructor<?> constructor) {
            super(type);
            this.constructor = constructor;
        }

        @Override
        public boolean canCreateUsingDefault() {
            return true;
        }

        @Override
        public @Nullable Object createUsingDefault(DeserializationContext context) {
            try {
                return constructor.newInstance();
            } catch (ReflectiveOperationException e) {
                return context.handleInstantiationProblem(getValueClass(), null, e);
            }
        }
    }
}
