package io.tiercel.manual;

import io.micrometer.core.instrument.MeterRegistry;
import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import javax.sql.DataSource;

/** What the manual's samples take for granted. */
public abstract class SampleApplication {
    protected CacheClient client;
    protected Cache<Long, User> users;
    protected UserDao userDao;
    protected DataSource dataSource;
    protected MeterRegistry registry;

    public record User(long id, String name, String email, long teamId) {}

    public interface UserDao {
        User findById(long id) throws SQLException;

        Map<Long, User> findByIds(Set<Long> ids) throws SQLException;

        Stream<Long> streamIds() throws SQLException;

        void rename(long id, String name) throws SQLException;

        void rename(Connection connection, long id, String name) throws SQLException;

        void saveAll(Collection<User> users) throws SQLException;

        void deleteAll(Set<Long> ids) throws SQLException;
    }
}
