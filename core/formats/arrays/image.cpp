#include "core/formats/arrays/image.h"

#include <png.h>
#include <turbojpeg.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"

namespace graphstep::arrays {
namespace {

constexpr std::string_view pngMagic = "\x89PNG";
constexpr std::int64_t mostPixels = 200'000'000;

Tensor pixelsFor(std::int64_t height, std::int64_t width, std::int64_t channels) {
    if (height * width > mostPixels) {
        fail(ErrorKind::Limit, "a picture of {} by {} is above the limit of {} pixels", width, height,
             groupedDigits(mostPixels));
    }
    return Tensor::uninitialized(DType::U8, {height, width, channels});
}

Tensor decodePng(std::string_view bytes) {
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

Tensor decodeJpeg(std::string_view bytes) {
    const std::unique_ptr<void, int (*)(void*)> decoder(tjInitDecompress(), tjDestroy);
    const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
    int width = 0;
    int height = 0;
    int ignored = 0;
    if (tjDecompressHeader3(decoder.get(), data, bytes.size(), &width, &height, &ignored, &ignored) == 0) {
        Tensor rgb = pixelsFor(height, width, 3);
        if (tjDecompress2(decoder.get(), data, bytes.size(), rgb.mutableData<unsigned char>().data(), width, 0, height,
                          TJPF_RGB, TJFLAG_LIMITSCANS) == 0) {
            return rgb;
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
