package io.tiercel.benchmarks.data;

import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Seeded products of about one size as JSON. Their text is made-up words, which compress about as prose does. */
public final class Catalog {
    private static final int FIXED_BYTES = 100;
    private static final int REVIEW_BYTES = 250;
    private static final List<String> WORDS = words();

    public static final Catalog USUAL = new Catalog(300);

    private final List<Product> models;

    public Catalog(int bytes) {
        SplittableRandom random = new SplittableRandom(bytes);
        this.models = IntStream.range(0, bytes > 100_000 ? 4 : 64)
                .mapToObj(_ -> model(bytes, random))
                .toList();
    }

    /** Costs next to nothing: the parts are shared between products. */
    public Product product(long id, long version) {
        Product model = models.get((int) (id % models.size()));
        Product product = new Product();
        product.id = id;
        product.version = version;
        product.name = model.name;
        product.priceCents = model.priceCents;
        product.description = model.description;
        product.tags = model.tags;
        product.reviews = model.reviews;
        return product;
    }

    private static Product model(int bytes, SplittableRandom random) {
        Product product = new Product();
        product.name = text(12, random);
        product.priceCents = random.nextInt(100, 100_000);
        int left = bytes - FIXED_BYTES;
        for (; left > 0 && product.tags.size() < 3; left -= 10) {
            product.tags.add(text(7, random));
        }
        for (; left > 2 * REVIEW_BYTES; left -= REVIEW_BYTES) {
            Product.Review review = new Product.Review();
            review.author = text(12, random);
            review.stars = random.nextInt(1, 6);
            review.text = text(REVIEW_BYTES - 46, random);
            product.reviews.add(review);
        }
        product.description = text(Math.max(0, left), random);
        return product;
    }

    private static String text(int length, SplittableRandom random) {
        StringBuilder text = new StringBuilder();
        while (text.length() < length) {
            text.append(WORDS.get((int) Math.pow(WORDS.size(), random.nextDouble()) - 1))
                    .append(' ');
        }
        return text.substring(0, length);
    }

    private static List<String> words() {
        SplittableRandom random = new SplittableRandom(1);
        return IntStream.range(0, 5000)
                .mapToObj(_ -> random.ints(random.nextInt(2, 10), 'a', 'z' + 1)
                        .mapToObj(Character::toString)
                        .collect(Collectors.joining()))
                .toList();
    }
}
