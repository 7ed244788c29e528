package io.tiercel.internal.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.luben.zstd.Zstd;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CompressionTest {
    @ParameterizedTest
    @ValueSource(ints = {1 << 20, (1 << 20) + 1, 2 << 20, 5_000_001})
    void aFrameThatIsWrittenOrReadInPiecesIsInterchangeableWithAWholeOne(int length) throws Exception {
        byte[] value = new byte[length];
        SplittableRandom random = new SplittableRandom(length);
        for (int index = 0; index < length; index++) {
            value[index] = (byte) random.nextInt(16);
        }

        byte[] frame = Compression.compress(value);

        assertThat(Arrays.equals(Zstd.decompress(frame, length), value)).isTrue();
        assertThat(Arrays.equals(Compression.decompress(Zstd.compress(value, 1), 0, length), value))
                .isTrue();
        assertThatThrownBy(() -> Compression.decompress(Arrays.copyOf(frame, frame.length - 1), 0, length))
                .isInstanceOf(Envelope.UnreadableException.class);
    }
}
