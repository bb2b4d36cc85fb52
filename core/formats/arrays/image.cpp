#include "core/formats/arrays/image.h"

// clang-format off: jpeglib.h needs FILE, and jerror.h needs jpeglib.h.
#include <cstdio>
#include <jpeglib.h>
#include <jerror.h>
// clang-format on
#include <png.h>

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/text.h"

// Both libraries report an error through a handler that must not return. Ours throw.
namespace graphstep::arrays {
namespace {

constexpr std::string_view pngMagic = "\x89PNG";
constexpr std::int64_t mostPixels = 200'000'000;
constexpr int mostScans = 500;

void begin(RowSink& sink, std::int64_t height, std::int64_t width) {
    if (height * width > mostPixels) {
        fail(ErrorKind::Limit, "a picture of {} by {} is above the limit of {} pixels", width, height,
             groupedDigits(mostPixels));
    }
    sink.begin(height, width);
}

class PngReader {
public:
    explicit PngReader(std::string_view bytes)
        : rest_(bytes),
          png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, refuse, [](png_structp, png_const_charp) {})),
          info_(png_create_info_struct(png_)) {}
    PngReader(const PngReader&) = delete;
    PngReader& operator=(const PngReader&) = delete;
    ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

    /// No gamma is applied: the libraries that feed models give the samples as they are stored.
    void readInto(RowSink& sink) {
        png_set_read_fn(png_, &rest_, take);
        png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
        png_read_info(png_, info_);
        const std::int64_t height = png_get_image_height(png_, info_);
        const std::int64_t width = png_get_image_width(png_, info_);
        begin(sink, height, width);
        png_set_expand(png_);
        png_set_scale_16(png_);
        png_set_gray_to_rgb(png_);
        png_set_strip_alpha(png_);
        const int passes = png_set_interlace_handling(png_);
        png_read_update_info(png_, info_);
        // Each pass over an interlaced picture adds to every row.
        const std::size_t rowBytes = png_get_rowbytes(png_, info_);
        std::vector<std::uint8_t> rows(rowBytes * (passes > 1 ? height : 1));
        for (int pass = 0; pass < passes; ++pass) {
            for (std::int64_t y = 0; y < height; ++y) {
                throwIfCancelled();
                const std::span<std::uint8_t> row = std::span(rows).subspan(passes > 1 ? y * rowBytes : 0, rowBytes);
                png_read_row(png_, row.data(), nullptr);
                if (pass + 1 == passes) {
                    sink.add(row);
                }
            }
        }
    }

private:
    [[noreturn]] static void refuse(png_structp /*png*/, png_const_charp message) {
        fail(ErrorKind::InvalidFile, "the PNG is damaged: {}", std::string(message));
    }

    static void take(png_structp png, png_bytep destination, std::size_t count) {
        std::string_view& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
        if (count > rest.size()) {
            refuse(png, "it is cut off");
        }
        std::ranges::copy(rest.substr(0, count), destination);
        rest.remove_prefix(count);
    }

    std::string_view rest_;
    png_structp png_;
    png_infop info_;
};

[[noreturn]] void refuseJpeg(j_common_ptr jpeg) {
    std::array<char, JMSG_LENGTH_MAX> message{};
    jpeg->err->format_message(jpeg, message.data());
    fail(ErrorKind::InvalidFile, "the JPEG is damaged: {}", std::string(message.data()));
}

/// After any other warning, the decoder makes up pixels.
void refuseUnlessUntidy(j_common_ptr jpeg, int level) {
    constexpr std::array harmless{JWRN_EXTRANEOUS_DATA, JWRN_JFIF_MAJOR, JWRN_NOT_SEQUENTIAL};
    if (level < 0 && std::ranges::count(harmless, J_MESSAGE_CODE(jpeg->err->msg_code)) == 0) {
        refuseJpeg(jpeg);
    }
}

void watchScans(j_common_ptr jpeg) {
    throwIfCancelled();
    if (reinterpret_cast<j_decompress_ptr>(jpeg)->input_scan_number > mostScans) {
        fail(ErrorKind::Limit, "the JPEG has more than {} scans", mostScans);
    }
}

void decodeJpeg(std::string_view bytes, RowSink& sink) {
    jpeg_error_mgr errors{};
    jpeg_progress_mgr progress{.progress_monitor = watchScans};
    jpeg_decompress_struct jpeg{.err = jpeg_std_error(&errors)};
    errors.error_exit = refuseJpeg;
    errors.emit_message = refuseUnlessUntidy;
    const std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> guard(&jpeg, jpeg_destroy_decompress);
    jpeg_create_decompress(&jpeg);
    jpeg.progress = &progress;
    jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    jpeg_read_header(&jpeg, TRUE);
    begin(sink, jpeg.image_height, jpeg.image_width);
    const bool hasInks = jpeg.jpeg_color_space == JCS_CMYK || jpeg.jpeg_color_space == JCS_YCCK;
    jpeg.out_color_space = hasInks ? JCS_CMYK : JCS_EXT_RGB;
    jpeg_start_decompress(&jpeg);
    std::vector<std::uint8_t> colours(std::size_t{jpeg.output_width} * 3);
    std::vector<std::uint8_t> inks(hasInks ? std::size_t{jpeg.output_width} * 4 : 0);
    while (jpeg.output_scanline < jpeg.output_height) {
        JSAMPROW row = hasInks ? inks.data() : colours.data();
        jpeg_read_scanlines(&jpeg, &row, 1);
        // A JPEG stores its inks inverted, so each colour is its own sample dimmed by that of black.
        for (std::size_t i = 0; hasInks && i < colours.size(); ++i) {
            colours[i] = std::uint8_t((inks[i / 3 * 4 + i % 3] * inks[i / 3 * 4 + 3] + 127) / 255);
        }
        sink.add(colours);
    }
    jpeg_finish_decompress(&jpeg);
}

}  // namespace

bool isImage(std::string_view bytes) {
    return bytes.starts_with(pngMagic) || bytes.starts_with("\xff\xd8\xff");
}

void decodeImage(std::string_view bytes, RowSink& sink) {
    if (bytes.starts_with(pngMagic)) {
        PngReader(bytes).readInto(sink);
    } else {
        decodeJpeg(bytes, sink);
    }
}

}  // namespace graphstep::arrays
