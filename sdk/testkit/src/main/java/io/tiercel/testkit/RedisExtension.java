package io.tiercel.testkit;

import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * Gives each test a private {@link RedisServer}: as a parameter of the test, its constructor or its
 * {@code @BeforeEach} and {@code @AfterEach} methods, or from {@link #server()} of a {@code @RegisterExtension} field.
 * All of these are the same server, started at first use and closed after the test.
 *
 * <p>A parameter of a {@code @BeforeAll} method is another server, which lasts until the end of the class.
 */
public final class RedisExtension implements ParameterResolver, BeforeEachCallback, AfterEachCallback {
    private static final ExtensionContext.Namespace NAMESPACE = ExtensionContext.Namespace.create(RedisExtension.class);

    private final String[] extraConfigArgs;
    private final Set<ExtensionContext> runningTests = ConcurrentHashMap.newKeySet();

    /** Servers with default settings. */
    public RedisExtension() {
        this(new String[0]);
    }

    private RedisExtension(String[] extraConfigArgs) {
        this.extraConfigArgs = extraConfigArgs;
    }

    /** Servers with the settings that {@link RedisServer#start} takes. */
    public static RedisExtension with(String... extraConfigArgs) {
        return new RedisExtension(extraConfigArgs.clone());
    }

    /**
     * The running test's server.
     *
     * @throws IllegalStateException outside a test, or where parallel tests share this extension
     */
    public RedisServer server() {
        List<ExtensionContext> tests = List.copyOf(runningTests);
        if (tests.size() != 1) {
            throw new IllegalStateException("server() needs exactly one running test, but there are " + tests.size()
                    + ": call it from a test, on a @RegisterExtension field that is not static if tests run in"
                    + " parallel, or take a RedisServer parameter");
        }
        return serverOf(tests.get(0));
    }

    @Override
    public ExtensionContextScope getTestInstantiationExtensionContextScope(ExtensionContext root) {
        return ExtensionContextScope.TEST_METHOD;
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        runningTests.add(context);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        runningTests.remove(context);
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == RedisServer.class;
    }

    @Override
    public RedisServer resolveParameter(ParameterContext parameter, ExtensionContext context) {
        return serverOf(context);
    }

    /** JUnit closes the store's values. The key is the context's own, because a look-up also searches its parents. */
    @SuppressWarnings("deprecation") // Its replacement is missing from JUnit 5.
    private RedisServer serverOf(ExtensionContext context) {
        return Objects.requireNonNull(context.getStore(NAMESPACE)
                .getOrComputeIfAbsent(
                        List.of(this, context.getUniqueId()),
                        key -> RedisServer.start(extraConfigArgs),
                        RedisServer.class));
    }
}
