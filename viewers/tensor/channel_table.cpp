#include "viewers/tensor/channel_table.h"

#include <array>
#include <cmath>

#include "viewers/widgets.h"

namespace graphstep {
namespace {

enum Column { Channel, Min, Max, Mean, Deviation, NaN, Inf, Zeros };
constexpr std::array titles{"#", "Min", "Max", "Mean", "Std", "NaN", "Inf", "Zeros"};

}  // namespace

void ChannelTable::setChannels(std::vector<Statistics> channels) {
    beginResetModel();
    channels_ = std::move(channels);
    endResetModel();
}

int ChannelTable::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : int(channels_.size());
}

int ChannelTable::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : int(titles.size());
}

QVariant ChannelTable::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) {
        return {};
    }
    const Statistics& stats = channels_[index.row()];
    const int column = index.column();
    const double figure =
        std::array{double(index.row()), stats.min,         stats.max,         stats.mean,
                   stats.deviation,     double(stats.nan), double(stats.inf), double(stats.zeros)}[column];
    if (role == Qt::DisplayRole) {
        if (column == Channel || column >= NaN) {
            return QString::number(qint64(figure));
        }
        return std::isnan(figure) ? "–" : shortNumber(figure);
    }
    if (role == Qt::UserRole) {
        return std::isnan(figure) ? HUGE_VAL : figure;
    }
    if (role == Qt::BackgroundRole && (column == NaN || column == Inf) && figure > 0) {
        return withAlpha(column == NaN ? Theme::colors().nan : Theme::colors().warning, 90);
    }
    return role == Qt::TextAlignmentRole ? QVariant(Qt::AlignRight | Qt::AlignVCenter) : QVariant();
}

QVariant ChannelTable::headerData(int section, Qt::Orientation orientation, int role) const {
    return orientation == Qt::Horizontal && role == Qt::DisplayRole ? titles[section] : QVariant();
}

}  // namespace graphstep
