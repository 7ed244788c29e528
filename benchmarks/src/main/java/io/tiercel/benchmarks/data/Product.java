package io.tiercel.benchmarks.data;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The cached value: a mutable bean, as most applications have. */
public final class Product implements Serializable {
    private static final long serialVersionUID = 1L;

    public long id;
    /** Counts the updates of the row, so that a stale value can be told. */
    public long version;

    public String name = "";
    public long priceCents;
    public String description = "";
    public List<String> tags = new ArrayList<>();
    public List<Review> reviews = new ArrayList<>();

    /** What makes a large product large. */
    public static final class Review implements Serializable {
        private static final long serialVersionUID = 1L;

        public String author = "";
        public int stars;
        public String text = "";

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Review that
                    && author.equals(that.author)
                    && stars == that.stars
                    && text.equals(that.text);
        }

        @Override
        public int hashCode() {
            return Objects.hash(author, stars, text);
        }
    }

    /** Returns the value if it is this key's, and throws if not: no contender may be fast by being wrong. */
    public static Product check(long id, @Nullable Product value) {
        if (value == null || value.id != id) {
            throw new IllegalStateException(
                    "key " + id + " gave " + (value == null ? "nothing" : "product " + value.id));
        }
        return value;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Product that
                && id == that.id
                && version == that.version
                && name.equals(that.name)
                && priceCents == that.priceCents
                && description.equals(that.description)
                && tags.equals(that.tags)
                && reviews.equals(that.reviews);
    }

    @Override
    public int hashCode() {
        return Objects.hash(id, version);
    }
}
