#include "core/formats/arrays/image.h"

#include <png.h>
#include <turbojpeg.h>

#include <algorithm>
#include <string>

#include "core/base/error.h"
#include "core/base/text.h"

namespace graphstep::arrays {
namespace {

constexpr std::string_view pngMagic = "\x89PNG";
constexpr std::int64_t mostPixels = 200'000'000;
constexpr int mostScans = 500;
constexpr std::size_t npos = std::string_view::npos;

Tensor pixelsFor(std::int64_t height, std::int64_t width, std::int64_t channels) {
    if (height * width > mostPixels) {
        fail(ErrorKind::Limit, "a picture of {} by {} is above the limit of {} pixels", width, height,
             groupedDigits(mostPixels));
    }
    return Tensor::uninitialized(DType::U8, {height, width, channels});
}

/// libpng would convert the samples to sRGB. The libraries that feed models give them as they are stored.
std::string withoutColourSpace(std::string_view png) {
    constexpr std::string_view colourChunks[] = {"gAMA", "cHRM", "iCCP", "sRGB", "cICP"};
    constexpr std::size_t signatureBytes = 8;
    constexpr std::size_t frameBytes = 12;
    std::string kept(png.substr(0, signatureBytes));
    png.remove_prefix(kept.size());
    while (png.size() >= frameBytes) {
        const std::size_t length = png_get_uint_32(reinterpret_cast<png_const_bytep>(png.data()));
        const std::string_view chunk = png.substr(0, frameBytes + length);
        if (std::ranges::count(colourChunks, chunk.substr(4, 4)) == 0) {
            kept += chunk;
        }
        png.remove_prefix(chunk.size());
    }
    return kept.append(png);
}

Tensor decodePng(std::string_view file) {
    const std::string bytes = withoutColourSpace(file);
    png_image image{.version = PNG_IMAGE_VERSION};
    const std::unique_ptr<png_image, void (*)(png_image*)> guard(&image, png_image_free);
    if (png_image_begin_read_from_memory(&image, bytes.data(), bytes.size()) != 0) {
        // Asking for RGB would blend the colours with a background, and 16 bits would be taken as linear light.
        image.format = PNG_FORMAT_RGBA;
        image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
        Tensor rgba = pixelsFor(image.height, image.width, 4);
        Tensor rgb = pixelsFor(image.height, image.width, 3);
        if (png_image_finish_read(&image, nullptr, rgba.mutableBytes(), 0, nullptr) != 0) {
            for (std::int64_t pixel = 0; pixel < rgb.size() / 3; ++pixel) {
                std::copy_n(rgba.bytes() + pixel * 4, 3, rgb.mutableBytes() + pixel * 3);
            }
            return rgb;
        }
    }
    fail(ErrorKind::InvalidFile, "the PNG is damaged: {}", std::string(image.message));
}

/// A JPEG stores its inks inverted, so each colour is its own sample dimmed by that of black.
Tensor fromInks(const Tensor& cmyk) {
    Tensor rgb = pixelsFor(cmyk.dim(0), cmyk.dim(1), 3);
    const std::span<const std::uint8_t> inks = cmyk.data<std::uint8_t>();
    const std::span<std::uint8_t> colours = rgb.mutableData<std::uint8_t>();
    for (std::size_t i = 0; i < colours.size(); ++i) {
        colours[i] = std::uint8_t((inks[i / 3 * 4 + i % 3] * inks[i / 3 * 4 + 3] + 127) / 255);
    }
    return rgb;
}

/// Whether the decoder has only warned of something that costs no pixel. It keeps its first warning alone, so a file
/// that is also cut off must be told by its missing end marker.
bool isOnlyUntidy(void* decoder, std::string_view bytes) {
    constexpr std::string_view harmless[] = {"extraneous bytes", "unknown JFIF revision", "Invalid SOS parameters"};
    const std::string_view warning = tjGetErrorStr2(decoder);
    return tjGetErrorCode(decoder) == TJERR_WARNING &&
           std::ranges::any_of(harmless, [&](std::string_view words) { return warning.find(words) != npos; }) &&
           bytes.find("\xff\xd9", bytes.rfind("\xff\xda")) != npos;
}

Tensor decodeJpeg(std::string_view bytes) {
    const std::unique_ptr<void, int (*)(void*)> decoder(tjInitDecompress(), tjDestroy);
    const auto succeeds = [&](int status) { return status == 0 || isOnlyUntidy(decoder.get(), bytes); };
    const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
    if (succeeds(tj3DecompressHeader(decoder.get(), data, bytes.size()))) {
        const int space = tj3Get(decoder.get(), TJPARAM_COLORSPACE);
        const bool hasInks = space == TJCS_CMYK || space == TJCS_YCCK;
        Tensor pixels = pixelsFor(tj3Get(decoder.get(), TJPARAM_JPEGHEIGHT), tj3Get(decoder.get(), TJPARAM_JPEGWIDTH),
                                  hasInks ? 4 : 3);
        tj3Set(decoder.get(), TJPARAM_SCANLIMIT, mostScans);
        if (succeeds(tj3Decompress8(decoder.get(), data, bytes.size(), pixels.mutableData<unsigned char>().data(), 0,
                                    hasInks ? TJPF_CMYK : TJPF_RGB))) {
            return hasInks ? fromInks(pixels) : pixels;
        }
    }
    fail(ErrorKind::InvalidFile, "the JPEG is damaged: {}", std::string(tjGetErrorStr2(decoder.get())));
}

}  // namespace

bool isImage(std::string_view bytes) {
    return bytes.starts_with(pngMagic) || bytes.starts_with("\xff\xd8\xff");
}

Tensor decodeImage(std::string_view bytes) {
    return bytes.starts_with(pngMagic) ? decodePng(bytes) : decodeJpeg(bytes);
}

}  // namespace graphstep::arrays
